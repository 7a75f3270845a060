/* Tells a slow node from uneven work: all its ranks take longer over the same work. */
#ifndef SONDE_ANALYSIS_WAITING_SLOW_NODE_H
#define SONDE_ANALYSIS_WAITING_SLOW_NODE_H

#include "analysis/analysis.h"

struct slow_node {
    VEC(uint32_t) nodes; /* slowest first; none if the job has no slow node */
    uint32_t typical;    /* the median node, with which they were compared */
    double seconds;      /* saved if they were as quick as the slowest of the others */

    /* Of the slowest, beside the typical node. */
    double slowdown;      /* the ratio of their ranks' mean computation */
    bool functions_alike; /* both were sampled, and several functions take the same shares */
    bool short_of_cpu;    /* waiting for a core accounts for most of the difference */
    double run_queue, typical_run_queue; /* seconds a rank; NaN if not measured */
};

extern const struct analysis slow_node_analysis; /* gives struct slow_node */

/* The slow nodes' names, as in "n[03,07]". The caller frees them. */
char *slow_node_hosts(const struct profile *profile, const struct slow_node *slow);

#endif
