/* Collects pairs in any order, and makes a communication graph of them. */
#ifndef SONDE_PROFILE_GRAPH_GRAPH_BUILDER_H
#define SONDE_PROFILE_GRAPH_GRAPH_BUILDER_H

#include "base/progress.h"
#include "profile/graph/comm_graph.h"

/* A zeroed builder is empty, and keeps no message counts. */
struct graph_builder {
    bool has_messages;         /* set before the first pair */
    int32_t ranks;             /* grows with the pairs; raise it for ranks that are in none */
    struct progress *progress; /* is told how many pairs were offered; or NULL */

    size_t count, capacity, offered;
    uint64_t last_key;
    bool unsorted, may_repeat;
    int32_t *from, *to;
    double *bytes;
    uint64_t *messages;
};

/* Makes room for this many pairs in all, so that the columns need not move as they grow. */
void graph_builder_reserve(struct graph_builder *builder, size_t pairs);

/* Repeats of a pair add up, and one with neither bytes nor messages only counts its ranks. Fails
 * past LIMIT_RANKS or LIMIT_MATRIX_ENTRIES, and for bytes that are negative or beyond 2^64. */
int graph_builder_add(struct graph_builder *builder, uint64_t from, uint64_t to, double bytes,
                      uint64_t messages, struct error *err);

/* Each leaves the builder empty. */
struct comm_graph *graph_builder_finish(struct graph_builder *builder);
void graph_builder_clear(struct graph_builder *builder);

#endif
