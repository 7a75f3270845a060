/* I/O server ranks: finding them, and giving them their nodes. */
#ifndef SONDE_ANALYSIS_PLACEMENT_SERVERS_H
#define SONDE_ANALYSIS_PLACEMENT_SERVERS_H

#include "analysis/placement/nodes.h"
#include "base/ranges.h"
#include "profile/graph/comm_graph.h"

struct servers {
    range_set ranks;  /* empty for a job without servers */
    bool gathered;    /* on nodes of their own; else spread evenly over all nodes */
    int32_t per_node; /* when gathered */
};

/* Ranks that several others send to and that send little back, if they are few. With a `profile`
 * that saw files being written, they must also be among the writers. The caller frees `items`. */
range_set servers_detect(const struct comm_graph *graph, const struct profile *profile);

/* How many ranks of each kind each of the nodes in use takes. Free both arrays. */
struct seating {
    int32_t nodes;
    int32_t *compute, *servers;
};

int servers_seat(const struct servers *servers, struct node_set nodes, int32_t ranks,
                 struct seating *seating, struct error *err);

/* Completes `node_of`, in which the other ranks have their nodes. A server goes where most of its
 * traffic is, if a seat is left there. */
void servers_assign(const struct servers *servers, const struct seating *seating,
                    const struct cut_graph *graph, int32_t *node_of);

#endif
