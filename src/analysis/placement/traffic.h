/* The traffic that a placement can keep on a node, and what a given placement leaves of it. */
#ifndef SONDE_ANALYSIS_PLACEMENT_TRAFFIC_H
#define SONDE_ANALYSIS_PLACEMENT_TRAFFIC_H

#include "analysis/placement/partition/cut_graph.h"
#include "profile/graph/comm_graph.h"

/* Pairs of different ranks count, and collectives on sub-communicators. A collective's bytes are
 * those that must move, spread evenly over the pairs that it joins. One on all ranks crosses
 * between nodes wherever they sit, so it is left out. */
struct place_traffic {
    const struct comm_graph *graph;
    struct cut_graph *cut;          /* both directions summed; large collectives are thinned out */
    double scale;                   /* its weight for a byte */
    double bytes, collective_bytes; /* the first includes the second */
    double world_bytes;             /* left out */
    double *group_bytes;            /* of each group's collectives without a root */
};

/* `graph` must outlive the result. */
struct place_traffic *place_traffic_create(const struct comm_graph *graph);
void place_traffic_destroy(struct place_traffic *traffic);

struct node_traffic {
    double on_node, sent, received; /* the last two off the node */
};

/* Returns a row for each node, which the caller frees. */
struct node_traffic *place_traffic_by_node(const struct place_traffic *traffic,
                                           const int32_t *node_of, int32_t nodes);
double place_traffic_off_node(const struct place_traffic *traffic, const int32_t *node_of,
                              int32_t nodes);

#endif
