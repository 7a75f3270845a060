/* What is left of a graph's pairs after some terms, and the work allowed for explaining it. */
#ifndef SONDE_ANALYSIS_PATTERN_REMAINDER_H
#define SONDE_ANALYSIS_PATTERN_REMAINDER_H

#include "analysis/pattern/grid.h"
#include "base/progress.h"

enum {
    PAIR_OPEN = 1,    /* has bytes left, beyond the scatter of the terms that cover it */
    PAIR_COVERED = 2, /* is in a term */
    PAIR_SHAPED = 4,  /* and in one that is not many-to-many */
};

/* The arrays follow the graph's pairs. Self-sends have nothing left. */
struct remainder {
    const struct comm_graph *graph;
    double *bytes; /* observed - model */
    uint8_t *marks;
    double total, total_pairs; /* at the start */
    double open_bytes, open_pairs;
};

struct remainder remainder_start(const struct comm_graph *graph);
struct remainder remainder_copy(const struct remainder *remainder);
void remainder_clear(struct remainder *remainder);

/* The open bytes of a pair, which may be INDEX_NONE. */
static inline double remainder_at(const struct remainder *remainder, uint32_t pair)
{
    return pair != INDEX_NONE && remainder->marks[pair] & PAIR_OPEN ? remainder->bytes[pair] : 0;
}

static inline double remainder_between(const struct remainder *remainder, int32_t from, int32_t to)
{
    return remainder_at(remainder, comm_graph_find(remainder->graph, from, to));
}

static inline double remainder_both_ways(const struct remainder *remainder, int32_t a, int32_t b)
{
    return remainder_between(remainder, a, b) + remainder_between(remainder, b, a);
}

/* Work is counted in pairs visited, so that it runs out at the same point on every machine. */
struct budget {
    double work;
    double deadline; /* on the monotonic clock, or 0 */
    bool timed_out;
    struct progress progress;
};

/* The time limit, or 0, is for all searches together; each is granted its own work. */
struct budget budget_start(double seconds);
void budget_grant(struct budget *budget, double work);
void budget_end(struct budget *budget);
bool budget_spent(struct budget *budget);

#endif
