/* Compares the time in each marked region. */
#include "analysis/balance/balance.h"
#include "analysis/diff/diff.h"

static bool collect(struct analysis_context *run, struct diff_table *table)
{
    const struct balance *balance = analysis_get(run, &balance_analysis);
    VEC_FOR (region, &balance->regions)
        diff_put(table, run->profile->regions.items[region->id].path, DIFF_SECONDS,
                 region->seconds.mean);
    return balance->regions.count > 0;
}

const struct diff_part diff_part_regions = {
    .name = "regions",
    .title = "Regions",
    .order = 500,
    .ranked = true,
    .collect = collect,
};
