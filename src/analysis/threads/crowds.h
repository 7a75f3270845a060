/* What the rules on oversubscription and on bad binding share. */
#ifndef SONDE_ANALYSIS_THREADS_CROWDS_H
#define SONDE_ANALYSIS_THREADS_CROWDS_H

#include "analysis/findings/findings.h"

/* Completes and adds `finding` for the costliest crowd, if there is one, among the nodes that have
 * more busy threads than CPUs, or else among the others. */
void crowds_report(struct analysis_context *context, struct findings *findings, bool overfull,
                   struct finding finding, const char *next_step);

#endif
