/* The ranks x threads shapes of a node that are worth trying, with the traffic of each. */
#ifndef SONDE_ANALYSIS_PLACEMENT_SHAPES_H
#define SONDE_ANALYSIS_PLACEMENT_SHAPES_H

#include "analysis/placement/place.h"

struct shape_traffic {
    int32_t ranks, nodes;
    double bytes;                   /* between ranks */
    double smp_bytes, placed_bytes; /* of those, off the node: in rank order, and optimised */
};

struct shape {
    int32_t per_node, threads;
    struct shape_traffic same_ranks; /* on more nodes: the recorded traffic as it is */
    struct shape_traffic same_nodes; /* an estimate: neighbouring ranks merge into one */
};

typedef VEC(struct shape) shape_list;

/* The present shape, and those with more threads that fill the same cores. Given the cores of a
 * NUMA domain (or 0), shapes whose ranks would straddle domains unevenly are left out. */
shape_list shapes_list(const struct place_traffic *traffic, const struct pattern *pattern,
                       int32_t per_node, int32_t threads, int32_t numa_cores);

#endif
