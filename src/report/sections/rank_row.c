/* One rank's figures as JSON. */
#include "report/sections/rank_row.h"

#include "analysis/balance/sync.h"
#include "analysis/findings/describe.h"

#include <math.h>

double rank_row_sync_seconds(struct report *report, int32_t number)
{
    const struct sync *sync = analysis_get(report->analysis, &sync_analysis);
    return sync->total.measured ? sync->rank_seconds[number] : NAN;
}

const char *rank_row_state(const struct profile_rank *rank)
{
    if (rank->state == RANK_FINISHED)
        return "finished";
    return rank->running ? "running" : "unfinished";
}

json_t *rank_row_json(struct report *report, int32_t number)
{
    const struct profile_rank *rank = &report->profile->ranks[number];
    bool mpi = profile_communicates(report->profile);
    json_t *row = json_object();
    json_put_integer(row, "rank", number);
    json_put_text(row, "host", report->profile->nodes.items[rank->node].host);
    json_put_integer(row, "pid", rank->pid);
    json_put_text(row, "state", rank_row_state(rank));
    json_put_known(row, "cpus", rank->cpus);
    json_put_natural(row, "threads", rank->threads);
    json_put_number(row, "elapsed_seconds", rank->elapsed);
    json_put_number(row, "computation_seconds", rank->computation);
    json_put_number(row, "mpi_seconds", mpi ? rank->mpi : NAN);
    json_put_number(row, "sync_seconds", rank_row_sync_seconds(report, number));
    json_put_number(row, "startup_seconds", mpi ? rank->startup : NAN);
    json_put_number(row, "user_seconds", rank->user_seconds);
    json_put_number(row, "system_seconds", rank->system_seconds);
    json_put_number(row, "run_queue_seconds", rank->run_queue_seconds);
    json_put_natural(row, "peak_resident_bytes", rank->peak_resident_bytes);
    json_put_natural(row, "virtual_bytes", rank->virtual_bytes);
    json_put_totals(row, mpi ? &rank->totals : NULL);
    json_put_traffic(row, mpi ? &rank->traffic : NULL);
    return row;
}
