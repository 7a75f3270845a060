/* Which node each rank of a job is on. Only a listed layout takes memory. */
#ifndef SONDE_ANALYSIS_PREDICT_LAYOUT_H
#define SONDE_ANALYSIS_PREDICT_LAYOUT_H

#include "analysis/pattern/pattern.h"

enum layout_kind {
    LAYOUT_BLOCK,  /* in rank order */
    LAYOUT_CYCLIC, /* dealt out to the nodes in turn */
    LAYOUT_TILES,  /* each node holds a box of a grid */
    LAYOUT_LISTED,
};

struct layout {
    enum layout_kind kind;
    int32_t ranks, nodes;
    int32_t per_node; /* on the fullest */

    int axes; /* of tiles */
    int32_t dims[GRID_MAX_AXES], tile[GRID_MAX_AXES];

    int32_t *node_of, *first, *members; /* of a list; a node's members start at first[node] */
};

/* Block or cyclic, on as few nodes as hold `per_node` each. */
struct layout layout_regular(enum layout_kind kind, int32_t ranks, int32_t per_node);

/* Takes `node_of`, which has a node below `nodes` for each rank. */
struct layout layout_listed(int32_t *node_of, int32_t ranks, int32_t nodes);
void layout_clear(struct layout *layout);

int32_t layout_node_of(const struct layout *layout, int32_t rank);

/* -1 past the node's last. */
int32_t layout_rank_at(const struct layout *layout, int32_t node, int32_t slot);

/* How many of the ranks 0, stride, 2 * stride..., `size` in all, share rank 0's node. */
int32_t layout_together(const struct layout *layout, int32_t size, int32_t stride);

/* Calls `visit` with each way to write `product` as `count` factors, in every order. */
void factorings_visit(int32_t product, int count,
                      void (*visit)(const int32_t *factors, void *state), void *state);

#endif
