/* Compares a run's placement with a quickly optimised one, and estimates what that would save. */
#include "analysis/placement/advice.h"

#include "analysis/findings/describe.h"
#include "base/memory.h"
#include "base/shell.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_PAIRS = 4 << 20 /* beyond this, even a quick search would hold up the report */
};

/* The model behind the estimate: a byte between nodes costs this many within one, and no network
 * is slower than 100 Mbit/s. */
static const double off_node_cost = 4;
static const double slowest_bytes_a_second = 12.5e6;

/* Time in the calls whose bytes a placement can keep on the node. */
static double exchange_seconds(const struct profile *profile, const struct profile_rank *rank)
{
    uint64_t ns = 0;
    VEC_FOR (site, &rank->sites) {
        enum call_family family = profile_site_call(profile, site->site)->family;
        if ((family >= FAMILY_SEND && family <= FAMILY_COMPLETION) || family == FAMILY_RMA)
            ns += site->totals.ns;
    }
    VEC_FOR (used, &rank->collectives) {
        uint32_t comm = profile->collectives.items[used->collective].comm;
        if (comm != INDEX_NONE && profile->comms.items[comm].size < profile->rank_count)
            ns += used->totals.ns;
    }
    return fmin(seconds_of(ns), rank->mpi);
}

/* Ranks also wait in those calls for others that compute for longer, which no placement cures. So
 * the imbalance that other calls cannot account for is taken off the mean, and the rank that
 * computes longest, which waits least, sets a limit. */
static double transfer_seconds(const struct profile *profile)
{
    const struct profile_rank *slowest = &profile->ranks[0];
    double exchange = 0, mpi = 0, computation = 0;
    for (int32_t i = 0; i < profile->rank_count; i++) {
        const struct profile_rank *rank = &profile->ranks[i];
        exchange += exchange_seconds(profile, rank) / profile->rank_count;
        mpi += rank->mpi / profile->rank_count;
        computation += rank->computation / profile->rank_count;
        slowest = rank->computation > slowest->computation ? rank : slowest;
    }
    double waiting = fmax(0, slowest->computation - computation - (mpi - exchange));
    return fmax(0, fmin(exchange - waiting, exchange_seconds(profile, slowest)));
}

static double estimate_saving(const struct profile *profile, const struct comparison *comparison)
{
    const struct placement *before = comparison->before;
    double kept = before->off_node_bytes - comparison->after->off_node_bytes;
    if (!(kept > 0))
        return 0;
    double cost = off_node_cost * before->off_node_bytes + before->on_node_bytes;
    double at_busiest = kept / before->off_node_bytes * before->nodes[before->busiest].traffic.sent;
    return fmin(transfer_seconds(profile) * (off_node_cost - 1) * kept / cost,
                at_busiest / slowest_bytes_a_second);
}

static const char *why_not(const struct profile *profile)
{
    if (!profile_communicates(profile))
        return "no MPI call was recorded";
    if (profile->measured_ranks < profile->rank_count)
        return "some ranks were not recorded";
    if (profile->nodes.count < 2)
        return "the job ran on one node; sonde place --per-node K plans for several";
    return NULL;
}

static void *compute(struct analysis_context *context)
{
    const struct profile *profile = context->profile;
    struct placement_advice *advice = xcalloc(1, sizeof *advice);
    if ((advice->missing = why_not(profile)))
        return advice;
    const struct comm_graph *graph = analysis_get(context, &comm_graph_analysis);
    if (graph->pairs > MOST_PAIRS) {
        advice->missing = "there are too many pairs of ranks for a report; run sonde place";
        return advice;
    }
    int32_t nodes = (int32_t)profile->nodes.count, *capacities = xcalloc(nodes, sizeof *capacities);
    for (int32_t node = 0; node < nodes; node++)
        capacities[node] = recorded_capacity(profile, node);
    double *load = recorded_load(profile, false);
    advice->traffic = place_traffic_create(graph);
    struct comparison_request request = {
        .place = {.traffic = advice->traffic,
                  .pattern = analysis_get(context, &pattern_analysis),
                  .nodes = {nodes, capacities},
                  .effort = EFFORT_QUICK},
        .profile = profile,
        .load = load,
    };
    if (advice->traffic->bytes > 0 && (advice->comparison = comparison_create(&request, NULL)))
        advice->seconds = estimate_saving(profile, advice->comparison);
    else
        advice->missing = "the ranks sent nothing that a placement could keep on a node";
    free(load);
    free(capacities);
    return advice;
}

static void destroy(void *result)
{
    struct placement_advice *advice = result;
    comparison_destroy(advice->comparison);
    place_traffic_destroy(advice->traffic);
    free(advice);
}

const struct analysis placement_analysis = {compute, destroy};

/* Under a launcher or around a script, the recorded command does not name the launcher. In a Slurm
 * job, srun is then the one that is sure to be there. */
static bool is_for_srun(const struct profile *profile)
{
    const char *command = profile_fact(profile, "command");
    const char *scheduler = profile_fact(profile, "scheduler");
    if (command && (strstr(command, "mpirun") || strstr(command, "mpiexec")))
        return false;
    return (command && strstr(command, "srun")) || (scheduler && strcmp(scheduler, "slurm") == 0);
}

static const char *likely_format(const struct profile *profile)
{
    const char *library = profile->library;
    if (strcasestr(library, "cray"))
        return "cray";
    if (is_for_srun(profile))
        return "slurm";
    if (strstr(library, "Open MPI"))
        return strstr(library, "Open MPI v4") || strstr(library, "Open MPI v3") ? "openmpi4"
                                                                                : "openmpi5";
    return strstr(library, "Intel") ? "intel" : "hydra";
}

char *placement_command(const struct profile *profile)
{
    struct buffer text = {0};
    buffer_printf(&text, "sonde place ");
    shell_word(profile->name, &text);
    if (profile->options.step)
        buffer_printf(&text, " --step %u", profile->options.step);
    if (profile->options.region) {
        buffer_printf(&text, " --region ");
        shell_word(profile->options.region, &text);
    }
    if (profile->options.from > 0)
        buffer_printf(&text, " --from %g", profile->options.from);
    if (profile->options.to > 0)
        buffer_printf(&text, " --to %g", profile->options.to);
    buffer_printf(&text, " --format %s -o placement", likely_format(profile));
    return buffer_take(&text);
}
