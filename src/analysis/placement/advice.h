/* A quick look at whether a recorded run's ranks could sit better on the nodes that it had. */
#ifndef SONDE_ANALYSIS_PLACEMENT_ADVICE_H
#define SONDE_ANALYSIS_PLACEMENT_ADVICE_H

#include "analysis/placement/comparison.h"

struct placement_advice {
    const char *missing; /* why nothing else is set, or NULL */
    struct place_traffic *traffic;
    struct comparison *comparison;
    double seconds; /* that the optimised placement could save: an estimate */
};

extern const struct analysis placement_analysis; /* gives struct placement_advice */

/* The `sonde place` command for this part of this run. The caller frees it. */
char *placement_command(const struct profile *profile);

#endif
