/* Compares each collective instance across ranks, and sums how long each rank waited at each site.
 */
#ifndef SONDE_ANALYSIS_BALANCE_WAITS_H
#define SONDE_ANALYSIS_BALANCE_WAITS_H

#include "analysis/balance/sync.h"

/* Over the matched instances of one rank at one site, each weighted by the calls it stands for. */
struct wait_sums {
    double weight, ns, wait_ns, error_ns;
    uint32_t matched;
    bool could_wait; /* unlike the root of a broadcast */
};

struct waits {
    struct wait_sums *uses; /* as profile.site_uses; the caller frees them */
    bool sampled;           /* some instances were not kept */
};

/* Also fills in `sync`'s clocks and events, and its sites' `partial`, `instances` and `late`. */
int waits_measure(const struct profile *profile, size_t instance_limit, struct waits *waits,
                  struct sync *sync, struct error *err);

static inline bool family_has_sync(enum call_family family)
{
    return family >= FAMILY_ALL_TO_ALL && family <= FAMILY_PREFIX;
}

#endif
