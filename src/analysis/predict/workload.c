/* Splits a recorded run's time into the parts that scale differently. */
#include "analysis/predict/workload.h"

#include "analysis/balance/balance.h"
#include "analysis/balance/sync.h"
#include "analysis/gpu/gpu.h"
#include "analysis/timestep/timestep.h"
#include "base/memory.h"

#include <math.h>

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
