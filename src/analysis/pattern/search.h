/* The search for the shortest sum of terms that explains a graph's pairs. */
#ifndef SONDE_ANALYSIS_PATTERN_SEARCH_H
#define SONDE_ANALYSIS_PATTERN_SEARCH_H

#include "analysis/pattern/pattern.h"

/* Sets the pattern's terms (scaled by direction, but not summed), nodes and timed_out. */
void pattern_search(const struct comm_graph *graph, const struct pattern_options *options,
                    struct pattern *pattern);

#endif
