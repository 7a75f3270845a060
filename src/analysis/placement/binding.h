/* Where each rank sits within its node. */
#ifndef SONDE_ANALYSIS_PLACEMENT_BINDING_H
#define SONDE_ANALYSIS_PLACEMENT_BINDING_H

#include "analysis/placement/comparison.h"
#include "analysis/placement/topology.h"

struct binding_request {
    const struct place_traffic *traffic;
    const struct placement *placement;
    const struct node_topology *const *topologies; /* by node */
    int32_t threads;
    struct level_goal level;

    /* For launchers that take one list for all nodes, whose i-th entry is for each node's i-th
     * lowest rank. The nodes must then share one topology. */
    bool same_on_all_nodes;
};

/* Positions in the node's topology->cpus. */
struct cpu_span {
    int32_t first, last;
};

struct binding {
    struct members order;   /* each node's ranks, in the order of their CPUs */
    struct cpu_span *spans; /* by rank */
    bool shares_cores;      /* between ranks, on some node */
    int32_t overloaded;     /* a node with more threads than CPUs, or -1 */

    /* With each node's ranks in ascending order, and as chosen. Loads are NaN without that aim. */
    struct numa_figures {
        double crossing_bytes; /* within a node, between its NUMA domains */
        double max_load;       /* of a domain */
    } ascending, chosen;
};

/* Spreads a node's ranks evenly over its NUMA domains, with whole cores where there are enough. */
struct binding *binding_create(const struct binding_request *request);
void binding_destroy(struct binding *binding);

#endif
