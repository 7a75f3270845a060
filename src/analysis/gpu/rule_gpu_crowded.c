/* Finds ranks that share one GPU while another on their node has none. */
#include "analysis/findings/describe.h"
#include "analysis/findings/findings.h"
#include "analysis/gpu/gpu.h"
#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>

static void check(struct analysis_context *context, struct findings *findings)
{
    const struct profile *profile = context->profile;
    const struct profile_gpus *gpus = profile_gpus(profile);
    size_t *unused = xcalloc(profile->nodes.count, sizeof *unused);
    double *seconds = xcalloc(gpus->devices.count, sizeof *seconds);
    size_t *workers = xcalloc(gpus->devices.count, sizeof *workers);
    VEC_FOR (device, &gpus->devices)
        unused[device->node] += !device->row.sliced && !device->ranks.count &&
                                !(gpu_mean_of(device->levels[GPU_BUSY]) > 0.01);
    VEC_FOR (use, &gpus->uses) {
        /* A rank may hold a stray context on a GPU where it runs nothing. */
        if (use->device != INDEX_NONE && (!gpus->traced || use->work[GPU_KERNEL].count)) {
            workers[use->device]++;
            seconds[use->device] += seconds_of(use->work[GPU_KERNEL].ns);
        }
    }
    uint32_t worst = INDEX_NONE;
    for (uint32_t id = 0; id < gpus->devices.count; id++)
        if (workers[id] > 1 && unused[gpus->devices.items[id].node] &&
            (worst == INDEX_NONE || seconds[id] > seconds[worst]))
            worst = id;
    if (worst != INDEX_NONE) {
        const struct gpu_device *device = &gpus->devices.items[worst];
        double ways = fmin((double)workers[worst], (double)unused[device->node] + 1);
        char *name = gpu_describe(profile, worst);
        char *ranks = describe_ranks(device->ranks.items, device->ranks.count, 4);
        findings_add(
            findings,
            (struct finding){
                .code = "gpu-crowded",
                .section = "gpu",
                .seconds =
                    gpus->traced ? fmin(seconds[worst], profile->elapsed) * (1 - 1 / ways) : NAN,
                .relevance = gpus->traced ? FINDING_IF_COSTLY : FINDING_ALWAYS,
                .text = xformat("Ranks %s all use %s.", ranks, name),
                .evidence = xformat("GPUs on the same node that are idle and have no rank: %zu.",
                                    unused[device->node]),
                .next_step =
                    xstrdup("Choose the device by the rank within the node, with cudaSetDevice "
                            "or CUDA_VISIBLE_DEVICES, or use srun --gpus-per-task=1."),
            });
        free(name);
        free(ranks);
    }
    free(unused);
    free(seconds);
    free(workers);
}

const struct rule rule_gpu_crowded = {.check = check};
