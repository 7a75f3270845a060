/* Transfer time: what is left of a blocking collective without its sync time, rank by rank. */
#include "analysis/balance/transfer.h"

#include "analysis/balance/sync.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

static double transfer_seconds(const struct sync *sync, const struct profile_rank *rank,
                               const struct rank_site *use)
{
    double waited = sync_rank_site(sync, rank, use);
    return fmax(0, seconds_of(use->totals.ns) - (isnan(waited) ? 0 : waited));
}

static void spread_calls(const struct profile *profile, const struct sync *sync,
                         const int32_t *measured, struct spread *calls)
{
    double *seconds = xcalloc(profile->calls.count, sizeof *seconds);
    for (int32_t i = 0; i < profile->measured_ranks; i++) {
        const struct profile_rank *rank = &profile->ranks[measured[i]];
        VEC_FOR (use, &rank->sites)
            seconds[profile->sites.items[use->site].call] += transfer_seconds(sync, rank, use);
        for (size_t call = 0; call < profile->calls.count; call++) {
            if (sync->calls.items[call].measured)
                spread_add(&calls[call], measured[i], seconds[call]);
            seconds[call] = 0;
        }
    }
    free(seconds);
}

static void spread_sites(const struct profile *profile, const struct sync *sync,
                         const int32_t *measured, struct spread *sites)
{
    struct sparse_spread *sparse = xcalloc(profile->sites.count, sizeof *sparse);
    for (int32_t i = 0; i < profile->measured_ranks; i++) {
        const struct profile_rank *rank = &profile->ranks[measured[i]];
        VEC_FOR (use, &rank->sites)
            spread_add_sparse(&sparse[use->site], i, measured[i],
                              transfer_seconds(sync, rank, use));
    }
    for (size_t site = 0; site < profile->sites.count; site++)
        if (sync->sites.items[site].measured)
            sites[site] = spread_fill(&sparse[site], measured, profile->measured_ranks);
    free(sparse);
}

static void *compute(struct analysis_context *context)
{
    const struct profile *profile = context->profile;
    const struct sync *sync = analysis_get(context, &sync_analysis);
    struct transfer *transfer = xcalloc(1, sizeof *transfer);
    transfer->calls = xcalloc(profile->calls.count, sizeof *transfer->calls);
    transfer->sites = xcalloc(profile->sites.count, sizeof *transfer->sites);
    int32_t *measured = spread_measured_ranks(profile);
    spread_calls(profile, sync, measured, transfer->calls);
    spread_sites(profile, sync, measured, transfer->sites);
    free(measured);
    return transfer;
}

static void destroy(void *result)
{
    struct transfer *transfer = result;
    free(transfer->calls);
    free(transfer->sites);
    free(transfer);
}

const struct analysis transfer_analysis = {.compute = compute, .destroy = destroy};
