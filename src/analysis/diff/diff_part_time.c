/* Compares where the average rank's time went. */
#include "analysis/balance/balance.h"
#include "analysis/balance/sync.h"
#include "analysis/diff/diff.h"
#include "analysis/findings/describe.h"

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

const struct diff_part diff_part_time = {
    .name = "time",
    .title = "Time of the average rank",
    .order = 100,
    .collect = collect,
};
