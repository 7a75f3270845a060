/* Chooses a node for each rank. */
#ifndef SONDE_ANALYSIS_PLACEMENT_PLACE_H
#define SONDE_ANALYSIS_PLACEMENT_PLACE_H

#include "analysis/pattern/pattern.h"
#include "analysis/placement/level.h"
#include "analysis/placement/servers.h"
#include "analysis/placement/traffic.h"

/* Fills `node_of`, by rank, so that few bytes leave a node, and then few leave a group of nodes.
 * Nodes are filled in turn. `pattern` may be NULL, at the loss of its grid's tilings. Never worse
 * than rank order. Fails only if the ranks do not fit. */
int place_ranks(const struct comm_graph *graph, const struct pattern *pattern,
                struct node_set nodes, enum effort effort, int32_t *node_of, struct error *err);

/* The same with every choice. Only `traffic` and `nodes` are needed. */
struct place_request {
    const struct place_traffic *traffic;
    const struct pattern *pattern;
    struct node_set nodes;
    enum effort effort;
    bool no_library;
    struct level_goal level; /* by rank */
    struct servers servers;

    /* Placements to do no worse than, where they fill the nodes alike. */
    const int32_t *const *rivals;
    size_t rival_count;
};

/* Returns how many nodes are used, or -1. `*method` says how the placement was found. */
int32_t place_solve(const struct place_request *request, int32_t *node_of, const char **method,
                    struct error *err);

#endif
