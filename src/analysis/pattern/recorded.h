/* Terms for the collectives that were recorded as such, and so need no search. */
#ifndef SONDE_ANALYSIS_PATTERN_RECORDED_H
#define SONDE_ANALYSIS_PATTERN_RECORDED_H

#include "analysis/pattern/pattern.h"

/* Adds the terms, and adds to the pattern's bytes and residual bytes. Groups are described as
 * slices of the pattern's main grid where they are. */
void pattern_add_recorded(struct pattern *pattern, const struct comm_graph *graph);

#endif
