/* Fits a sum of terms together, measures what it leaves, and drops the terms that do not hold. */
#ifndef SONDE_ANALYSIS_PATTERN_ACCOUNT_H
#define SONDE_ANALYSIS_PATTERN_ACCOUNT_H

#include "analysis/pattern/pattern.h"

/* For terms whose directions have scales and pairs. Sets the bytes, the residual, `unstructured`
 * and `pairs_explained`. */
void account_pairs(struct pattern *pattern, const struct comm_graph *graph);

/* Once the recorded collectives are added: sorts the terms, and sets `explained`. */
void account_total(struct pattern *pattern);

#endif
