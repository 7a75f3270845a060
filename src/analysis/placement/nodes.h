/* The nodes that ranks are placed on, and the launchers' own ways of filling them. */
#ifndef SONDE_ANALYSIS_PLACEMENT_NODES_H
#define SONDE_ANALYSIS_PLACEMENT_NODES_H

#include "analysis/placement/partition/partition.h"
#include "base/error.h"

struct node_set {
    int32_t count;
    const int32_t *capacities; /* in ranks, each 1 or more */
    const int32_t *groups;     /* a number from 0 for each, such as its switch's; or NULL */
};

/* Fills the nodes in turn, so that only the last one used may have room left. Returns how many are
 * used and gives their `*sizes`, which the caller frees; or -1 if the ranks do not fit. */
int32_t nodes_fill(struct node_set nodes, int32_t ranks, int32_t **sizes, struct error *err);

/* Deals the ranks out, one to each node that has room; folded, every other pass runs backward. */
void nodes_deal(struct parts room, int32_t ranks, bool folded, int32_t *node_of);

/* Whether each node has exactly its size. */
bool nodes_hold(struct parts sizes, const int32_t *node_of, int32_t ranks);

#endif
