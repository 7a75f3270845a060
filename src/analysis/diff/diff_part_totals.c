/* Compares the figures that are not times. */
#include "analysis/balance/balance.h"
#include "analysis/diff/diff.h"
#include "analysis/findings/describe.h"

#include <math.h>

static bool collect(struct analysis_context *run, struct diff_table *table)
{
    const struct profile *profile = run->profile;
    const struct balance *balance = analysis_get(run, &balance_analysis);
    const struct efficiency *efficiency = &balance->efficiency;
    const struct spread *memory = &balance->job.peak_resident_bytes;
    double calls = 0;
    for (int32_t rank = 0; rank < profile->rank_count; rank++)
        calls += profile_has_rank(profile, rank) ? (double)profile->ranks[rank].totals.count : 0;

    const struct {
        const char *name;
        enum diff_unit unit;
        double value;
    } of_mpi[] = {
        {"Parallel efficiency", DIFF_FRACTION, efficiency->parallel},
        {"Load balance", DIFF_FRACTION, efficiency->load_balance},
        {"Communication efficiency", DIFF_FRACTION, efficiency->communication},
        {"MPI calls", DIFF_COUNT, calls},
        {"Bytes sent", DIFF_BYTES, balance->job.bytes_sent.sum},
        {"Bytes sent to other nodes", DIFF_BYTES, (double)balance->job.traffic.off_node_bytes},
    };
    for (size_t i = 0; i < sizeof of_mpi / sizeof *of_mpi; i++)
        diff_put(table, of_mpi[i].name, of_mpi[i].unit,
                 profile_communicates(profile) ? of_mpi[i].value : NAN);
    diff_put(table, "Peak memory of a rank", DIFF_MEMORY, memory->ranks ? memory->max : NAN);
    return true;
}

const struct diff_part diff_part_totals = {
    .name = "totals",
    .title = "Efficiency, traffic and memory",
    .order = 900,
    .collect = collect,
};
