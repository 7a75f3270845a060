/* Whether a run's times can be taken as they stand. */
#ifndef SONDE_ANALYSIS_FINDINGS_CAUTION_H
#define SONDE_ANALYSIS_FINDINGS_CAUTION_H

#include "analysis/analysis.h"

/* A rank that is kept from its CPU looks like a late sender, or like one with more work. Returns a
 * text to free, or NULL. */
char *caution_of(struct analysis_context *context);

#endif
