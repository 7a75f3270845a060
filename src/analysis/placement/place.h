/* Chooses a node for each rank. */
#ifndef SONDE_ANALYSIS_PLACEMENT_PLACE_H
#define SONDE_ANALYSIS_PLACEMENT_PLACE_H

#include "analysis/pattern/pattern.h"
#include "analysis/placement/level.h"
#include "analysis/placement/servers.h"
#include "analysis/placement/traffic.h"

/* The aim is that few bytes leave a node, and then few leave a group of nodes. Nodes are filled in
 * turn. Without `pattern`, its grid's tilings are not tried. Only `traffic` and `nodes` are needed.
 */
struct place_request {
    const struct place_traffic *traffic;
    const struct pattern *pattern;
    struct node_set nodes;
    enum effort effort;
    bool no_library;
    struct level_goal level; /* by rank */
    struct servers servers;
    struct progress *progress; /* or NULL */

    /* Placements to do no worse than, where they fill the nodes alike. */
    const int32_t *const *rivals;
    size_t rival_count;
};

/* Returns how many nodes are used, or -1. `*method` says how the placement was found. */
int32_t place_solve(const struct place_request *request, int32_t *node_of, const char **method,
                    struct error *err);

#endif
