/* Evens out a load, such as computation or memory, over nodes or NUMA domains. */
#ifndef SONDE_ANALYSIS_PLACEMENT_LEVEL_H
#define SONDE_ANALYSIS_PLACEMENT_LEVEL_H

#include "analysis/placement/partition/partition.h"

struct level_goal {
    const double *load; /* by vertex, 0 or more; NULL for no such aim */

    /* Mixed with traffic, the fullest part may pass the best that was found by this fraction, and
     * the cut is kept low within that. Otherwise the cut is ignored. */
    bool mixed;
    double tolerance;
};

/* Changes `part`, keeping its sizes. A part's level is its load over its capacity; without
 * `capacities`, all have the same. The highest level never rises. */
void level_loads(const struct cut_graph *graph, struct parts parts, const int32_t *capacities,
                 struct level_goal goal, int32_t *part);

#endif
