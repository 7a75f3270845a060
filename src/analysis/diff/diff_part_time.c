/* Compares where the average rank's time went. */
#include "analysis/balance/balance.h"
#include "analysis/balance/sync.h"
#include "analysis/diff/diff.h"
#include "analysis/findings/describe.h"
#include "analysis/functions/functions.h"
#include "base/memory.h"
#include "base/units.h"

#include <math.h>

static bool collect(struct analysis_context *run, struct diff_table *table)
{
    const struct balance *balance = analysis_get(run, &balance_analysis);
    const struct sync *sync = analysis_get(run, &sync_analysis);
    bool mpi = profile_communicates(run->profile);
    diff_put(table, "Computation", DIFF_SECONDS, balance->job.computation.mean);
    diff_put(table, "MPI", DIFF_SECONDS, mpi ? balance->job.mpi.mean : NAN);
    diff_put(table, "Sync time within MPI", DIFF_SECONDS,
             sync->total.measured ? sync->total.seconds.mean : NAN);
    diff_put(table, "Imbalance of computation", DIFF_SECONDS, balance->imbalance.seconds);
    diff_put(table, "Start-up", DIFF_SECONDS, mpi ? balance->job.startup.mean : NAN);
    return true;
}

/* The largest change is then an MPI call, but only because the other ranks wait in it. */
static char *explain(const struct diff *diff)
{
    if (!(fabs(diff->percent) >= 5))
        return NULL;
    enum diff_side slower = diff->elapsed.change > 0 ? DIFF_AFTER : DIFF_BEFORE;
    const struct balance *slow = analysis_get(diff->runs[slower], &balance_analysis);
    const struct balance *fast = analysis_get(diff->runs[!slower], &balance_analysis);
    double growth = slow->imbalance.seconds - fast->imbalance.seconds;
    if (!(growth >= fabs(diff->elapsed.change) / 3))
        return NULL;
    int32_t rank = slow->job.computation.max_rank;
    const struct functions *functions = functions_of(diff->runs[slower]);
    const struct function_time *function =
        functions ? functions_behind_rank(functions, rank, NULL) : NULL;
    return xformat("Computation is more uneven in %s, by %s: the others wait for rank %d%s%s.",
                   slower == DIFF_AFTER ? "B" : "A", units_seconds(growth).text, rank,
                   function ? ", which is longer in " : "", function ? function->name : "");
}

const struct diff_part diff_part_time = {
    .name = "time",
    .title = "Time of the average rank",
    .order = 100,
    .collect = collect,
    .explain = explain,
};
