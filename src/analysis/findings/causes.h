/* Keeps a symptom from outranking its cause with the cause's own seconds. */
#ifndef SONDE_ANALYSIS_FINDINGS_CAUSES_H
#define SONDE_ANALYSIS_FINDINGS_CAUSES_H

#include "analysis/findings/findings.h"

/* Applies each finding's `follows`, and sets its `cause` and `depth`. */
void findings_link_causes(struct findings *findings);

#endif
