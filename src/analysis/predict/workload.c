/* Splits a recorded run's time into the parts that scale differently. */
#include "analysis/predict/workload.h"

#include "analysis/balance/balance.h"
#include "analysis/balance/sync.h"
#include "analysis/gpu/gpu.h"
#include "analysis/timestep/timestep.h"
#include "base/memory.h"
#include "profile/samples.h"

#include <math.h>
#include <string.h>

static struct layout layout_recorded(const struct profile *profile)
{
    int32_t *node_of = xcalloc((size_t)profile->rank_count, sizeof *node_of);
    for (int32_t rank = 0; rank < profile->rank_count; rank++)
        node_of[rank] = (int32_t)profile->ranks[rank].node;
    return layout_listed(node_of, profile->rank_count, (int32_t)profile->nodes.count);
}

/* The host waits for the GPU outside MPI, so the GPU's time comes out of the host's. What does not
 * fit there ran beside MPI or beside other work on the GPU, and cost nothing. */
static double take_from_host(struct workload *workload, double seconds)
{
    seconds = fmin(seconds, workload->host);
    workload->host -= seconds;
    return seconds;
}

static void split_gpu_time(struct workload *workload)
{
    const struct gpu_summary *gpu = analysis_get(workload->context, &gpu_analysis);
    if (!gpu || !gpu->ranks.count)
        return;
    double ranks = (double)gpu->ranks.count, nccl = 0;
    VEC_FOR (kernel, &gpu->kernels) {
        if (kernel->nccl)
            nccl += seconds_of(kernel->work.totals.ns) / ranks;
        else
            workload->launches += (double)kernel->work.totals.count / ranks;
    }
    workload->kernels = take_from_host(workload, gpu->computing.mean);
    workload->copies = take_from_host(workload, gpu->host_copies.mean);
    workload->nccl = take_from_host(workload, nccl);
    workload->communication += workload->nccl;

    /* A program stages its messages if it copies about as much to the host as it sends. */
    double sent = workload->messages.pair_bytes;
    double down = (double)gpu->work[GPU_COPY_TO_HOST].totals.bytes / ranks;
    double up = (double)gpu->work[GPU_COPY_TO_DEVICE].totals.bytes / ranks;
    if (sent > 0 && 2 * fmin(down, up) >= sent)
        workload->staged = workload->copies * fmin(2 * sent / (down + up), 1);
}

/* By the rank's worst thread. A region has no such times, but ranks may still outnumber CPUs. */
static double cpu_wait_of(const struct profile *profile, int32_t number)
{
    const struct profile_rank *rank = &profile->ranks[number];
    const struct profile_node *node = &profile->nodes.items[rank->node];
    double waited = NAN;
    VEC_FOR (thread, &profile_samples(profile)->ranks[number].threads)
        waited = fmax(waited, thread->run_queue);
    if (waited >= 0)
        return fmin(waited / (rank->elapsed + rank->startup), 1);
    return node->cpus > 0 ? fmax(1 - (double)node->cpus / (double)node->ranks.count, 0) : 0;
}

int workload_read(struct workload *workload, const struct profile *profile, struct error *err)
{
    *workload = (struct workload){analysis_create(profile, NULL), profile->name};
    if (!profile->measured_ranks || !(profile->elapsed > 0))
        return error_set(err, "%s holds no measured time", profile->name);
    if (!profile->complete || profile->measured_ranks < profile->rank_count)
        return error_set(err, "%s is incomplete, so its time says nothing about a whole run's",
                         profile->name);
    const struct balance *balance = analysis_get(workload->context, &balance_analysis);
    const struct sync *sync = analysis_get(workload->context, &sync_analysis);
    const struct timestep *loop = timestep_of(workload->context);
    workload->layout = layout_recorded(profile);
    workload->messages = messages_recorded(workload->context, &workload->layout);
    workload->iterations = loop ? (double)loop->iterations : 0;
    workload->marker = loop ? loop->marker : INDEX_NONE;
    workload->bare_count = loop && loop->bare;
    workload->in_loop = loop ? fmin(workload->iterations * loop->seconds / profile->elapsed, 1) : 0;
    for (int32_t rank = 0; rank < profile->rank_count; rank++)
        workload->cpu_wait += cpu_wait_of(profile, rank) / profile->rank_count;
    workload->elapsed = profile->elapsed;
    workload->host = balance->job.computation.mean;
    workload->communication = fmax(profile->elapsed - workload->host, 0);
    workload->imbalance = fmax(balance->job.computation.max - workload->host, 0);
    workload->sync = sync->total.measured ? sync->total.seconds.mean : 0;
    split_gpu_time(workload);
    return 0;
}

void workload_clear(struct workload *workload)
{
    messages_clear(&workload->messages);
    layout_clear(&workload->layout);
    analysis_destroy(workload->context);
}

static uint64_t calls_of(const struct profile *profile, const char *name)
{
    uint32_t call = profile_find_call(profile, name);
    uint64_t count = 0;
    VEC_FOR (use, &profile->ranks[0].sites)
        count += profile->sites.items[use->site].call == call ? use->totals.count : 0;
    return count;
}

bool workloads_share_steps(const struct workload *a, const struct workload *b)
{
    uint64_t steps = (uint64_t)fmin(a->iterations, b->iterations);
    VEC_FOR (call, &a->context->profile->calls) {
        uint64_t count = calls_of(a->context->profile, call->name);
        /* Fewer neighbours can make up for more steps, so only a collective shows it. */
        if (call->family >= FAMILY_ALL_TO_ALL && call->family <= FAMILY_OTHER_COLLECTIVE && count &&
            steps && count % steps == 0 && count == calls_of(b->context->profile, call->name))
            return true;
    }
    return false;
}

static const char *marker_function(const struct workload *run)
{
    const struct profile *profile = run->context->profile;
    uint32_t symbol = profile->sites.items[run->marker].symbol;
    return symbol == INDEX_NONE ? "" : profile->symbols.items[symbol].function;
}

bool workloads_count_alike(const struct workload *a, const struct workload *b)
{
    return a->iterations && b->iterations && !a->bare_count && !b->bare_count &&
           strcmp(profile_site_call(a->context->profile, a->marker)->name,
                  profile_site_call(b->context->profile, b->marker)->name) == 0 &&
           strcmp(marker_function(a), marker_function(b)) == 0;
}
