/* What the rules about waiting share. */
#ifndef SONDE_ANALYSIS_WAITING_SYMPTOMS_H
#define SONDE_ANALYSIS_WAITING_SYMPTOMS_H

#include "analysis/findings/describe.h"
#include "analysis/findings/findings.h"
#include "base/buffer.h"
#include "base/memory.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>

/* For finding.follows: what takes cores away from ranks, and all that makes a rank late. */
#define CAUSES_OF_CPU_SHORTAGE "oversubscription bad-binding"
#define CAUSES_OF_LATENESS                                                                         \
    CAUSES_OF_CPU_SHORTAGE " slow-node uneven-computation single-writer stalled-node"

/* Ranks with equal work wait for a few percent of a short run from scheduling and caches alone. */
#define WAITING_NOISE 0.05
#define WAITING_NOISE_SECONDS 1.0

/* A smaller share counts if it is long, and more than the scheduler kept any rank waiting. */
static inline bool above_noise(const struct profile *profile, double seconds)
{
    double kept_waiting = 0;
    for (int32_t rank = 0; rank < profile->rank_count; rank++)
        if (profile_has_rank(profile, rank))
            kept_waiting = fmax(kept_waiting, profile->ranks[rank].run_queue_seconds);
    return seconds > 0 &&
           seconds >= fmin(WAITING_NOISE * profile->elapsed, WAITING_NOISE_SECONDS + kept_waiting);
}

/* describe_site, which also takes INDEX_NONE. */
static inline char *describe_site_or_calls(const struct profile *profile, uint32_t site)
{
    return site == INDEX_NONE ? xstrdup("point-to-point calls") : describe_site(profile, site);
}

#endif
