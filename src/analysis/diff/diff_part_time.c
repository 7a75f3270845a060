/* Compares where the average rank's time went. */
#include "analysis/balance/balance.h"
#include "analysis/balance/sync.h"
#include "analysis/diff/diff.h"
#include "analysis/findings/describe.h"
#include "analysis/functions/functions.h"
#include "base/memory.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>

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

struct imbalance_note {
    double seconds;
    int32_t busiest;
    char *function; /* in which that rank is longer, or NULL */
};

static void *note(struct analysis_context *run)
{
    const struct balance *balance = analysis_get(run, &balance_analysis);
    const struct functions *functions = functions_of(run);
    int32_t rank = balance->job.computation.max_rank;
    const struct function_time *function =
        functions ? functions_behind_rank(functions, rank, NULL) : NULL;
    struct imbalance_note *kept = xcalloc(1, sizeof *kept);
    *kept = (struct imbalance_note){balance->imbalance.seconds, rank,
                                    function ? xstrdup(function->name) : NULL};
    return kept;
}

static void forget(void *kept)
{
    free(((struct imbalance_note *)kept)->function);
    free(kept);
}

/* The largest change is then an MPI call, but only because the other ranks wait in it. */
static char *explain(const struct diff *diff, const void *slower, const void *faster)
{
    const struct imbalance_note *slow = slower, *fast = faster;
    double growth = slow->seconds - fast->seconds;
    if (!(fabs(diff->percent) >= 5 && growth >= fabs(diff->elapsed.change) / 3))
        return NULL;
    return xformat("Computation is more uneven in %s, by %s: the others wait for rank %d%s%s.",
                   diff->elapsed.change > 0 ? "B" : "A", units_seconds(growth).text, slow->busiest,
                   slow->function ? ", which is longer in " : "",
                   slow->function ? slow->function : "");
}

const struct diff_part diff_part_time = {
    .name = "time",
    .title = "Time of the average rank",
    .order = 100,
    .collect = collect,
    .note = note,
    .explain = explain,
    .forget = forget,
};
