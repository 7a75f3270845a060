/* The search for the shortest sum of terms that explains a graph's pairs. */
#ifndef SONDE_ANALYSIS_PATTERN_SEARCH_H
#define SONDE_ANALYSIS_PATTERN_SEARCH_H

#include "analysis/pattern/remainder.h"

/* Sets the pattern's terms (scaled by direction, but not summed) and nodes. */
void pattern_search(const struct comm_graph *graph, bool quick, struct budget *budget,
                    struct pattern *pattern);

#endif
