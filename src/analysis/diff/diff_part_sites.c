/* Compares the time in MPI by the function that made the call. */
#include "analysis/balance/balance.h"
#include "analysis/diff/diff.h"
#include "analysis/findings/describe.h"
#include "base/memory.h"

#include <stdlib.h>

/* Lines and addresses move with every edit, so a site is known by its function where it has one. */
static char *lasting_name(const struct profile *profile, uint32_t site)
{
    uint32_t symbol = profile->sites.items[site].symbol;
    if (symbol == INDEX_NONE || !*profile->symbols.items[symbol].function)
        return describe_site(profile, site);
    return xformat("%s in %s", profile_site_call(profile, site)->name,
                   profile->symbols.items[symbol].function);
}

static bool collect(struct analysis_context *run, struct diff_table *table)
{
    const struct balance *balance = analysis_get(run, &balance_analysis);
    VEC_FOR (row, &balance->sites) {
        if (profile_site_call(run->profile, row->id)->family == FAMILY_STARTUP)
            continue;
        char *name = lasting_name(run->profile, row->id);
        diff_put(table, name, DIFF_SECONDS, row->seconds.mean);
        free(name);
    }
    return profile_communicates(run->profile);
}

const struct diff_part diff_part_sites = {
    .name = "sites",
    .title = "Call sites",
    .order = 400,
    .ranked = true,
    .collect = collect,
};
