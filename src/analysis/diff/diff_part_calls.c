/* Compares the time in each MPI function. */
#include "analysis/balance/balance.h"
#include "analysis/diff/diff.h"
#include "analysis/findings/describe.h"

static bool collect(struct analysis_context *run, struct diff_table *table)
{
    const struct balance *balance = analysis_get(run, &balance_analysis);
    VEC_FOR (row, &balance->calls) {
        const struct profile_call *call = &run->profile->calls.items[row->id];
        if (call->family != FAMILY_STARTUP)
            diff_put(table, call->name, DIFF_SECONDS, row->seconds.mean);
    }
    return profile_communicates(run->profile);
}

const struct diff_part diff_part_calls = {
    .name = "calls",
    .title = "MPI calls",
    .order = 300,
    .ranked = true,
    .explains = true,
    .collect = collect,
};
