/* Divides a graph into parts of exact sizes, with little weight between them. Work is bounded by
 * counting, never by a clock, so the same input always gives the same result. */
#ifndef SONDE_ANALYSIS_PLACEMENT_PARTITION_PARTITION_H
#define SONDE_ANALYSIS_PLACEMENT_PARTITION_PARTITION_H

#include "analysis/placement/partition/cut_graph.h"
#include "base/progress.h"

#include <stdbool.h>

enum {
    LATTICE_MAX_AXES = 4
};

struct parts {
    int32_t count;
    const int32_t *sizes; /* they sum to the graph's vertices; some may be 0 */
};

/* Vertices on a grid, with the last axis varying fastest. Not all of them need be on it. */
struct lattice {
    int axes; /* 0: there is no grid */
    int32_t dims[LATTICE_MAX_AXES];
    const int32_t *vertex_at; /* by cell; -1 for an empty one */
    bool dominant;            /* nearly all the weight follows the grid */
};

enum effort {
    EFFORT_FULL = 0,
    EFFORT_QUICK, /* tilings, or one recursive bisection */
};

struct partition_options {
    enum effort effort;
    struct lattice lattice;
    const int32_t *start;      /* a partition of the right sizes to do no worse than, or NULL */
    bool no_library;           /* take no starting point from Scotch */
    struct progress *progress; /* shows each long step in turn; or NULL */
};

/* Fills `part`, never worse than filling the parts in order. Returns how the result was first
 * found, as in "tiling". `options` may be NULL. */
const char *partition(const struct cut_graph *graph, struct parts parts,
                      const struct partition_options *options, int32_t *part);

/* Fills each part in turn, from `order` or, if that is NULL, from ascending vertices. */
void partition_in_order(struct parts parts, const int32_t *order, int32_t *part);

/* Renumbers parts of equal size so that less weight runs between groups of parts. */
void partition_regroup(const struct cut_graph *graph, struct parts parts, const int32_t *group_of,
                       enum effort effort, int32_t *part);

#endif
