/* What the rules about waiting share. */
#ifndef SONDE_ANALYSIS_WAITING_SYMPTOMS_H
#define SONDE_ANALYSIS_WAITING_SYMPTOMS_H

#include "analysis/findings/describe.h"
#include "analysis/findings/findings.h"
#include "base/buffer.h"
#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>

/* For finding.follows: what takes cores away from ranks, and all that makes a rank late. */
#define CAUSES_OF_CPU_SHORTAGE "oversubscription bad-binding"
#define CAUSES_OF_LATENESS                                                                         \
    CAUSES_OF_CPU_SHORTAGE " slow-node uneven-computation single-writer stalled-node"

/* Ranks with equal work wait for a few percent of their time from scheduling and caches alone. */
#define WAITING_NOISE 0.05

static inline bool above_noise(const struct profile *profile, double seconds)
{
    return seconds > 0 && seconds >= WAITING_NOISE * profile->elapsed;
}

/* describe_site, which also takes INDEX_NONE. */
static inline char *describe_site_or_calls(const struct profile *profile, uint32_t site)
{
    return site == INDEX_NONE ? xstrdup("point-to-point calls") : describe_site(profile, site);
}

#endif
