/* Finds GPUs that the job holds but hardly uses. One whose use was not measured is never accused.
 */
#include "analysis/findings/describe.h"
#include "analysis/findings/findings.h"
#include "analysis/gpu/gpu.h"
#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>

static const double idle_below = 0.15;

enum {
    FEWEST_SAMPLES = 5
};

/* A GPU with no rank may be somebody else's, unless the scheduler gave the job all that it sees. */
static bool *find_owned_nodes(const struct profile *profile, const struct profile_gpus *gpus)
{
    long *seen = xcalloc(profile->nodes.count, sizeof *seen);
    bool *owned = xcalloc(profile->nodes.count, sizeof *owned);
    VEC_FOR (device, &gpus->devices)
        seen[device->node] += device->parent == INDEX_NONE;
    VEC_FOR (fact, &profile->facts)
        if (fact->node != INDEX_NONE && strcmp(fact->key, "gpus_allocated") == 0)
            owned[fact->node] = strtol(fact->value, NULL, 10) == seen[fact->node];
    free(seen);
    return owned;
}

static void check(struct analysis_context *context, struct findings *findings)
{
    const struct profile *profile = context->profile;
    const struct profile_gpus *gpus = profile_gpus(profile);
    bool *owned = find_owned_nodes(profile, gpus);
    const struct gpu_device *idlest = NULL;
    size_t held = 0, idle = 0;
    VEC_FOR (device, &gpus->devices) {
        double busy = gpu_mean_of(device->levels[GPU_BUSY]);
        if (device->parent != INDEX_NONE || (!device->ranks.count && !owned[device->node]))
            continue;
        held++;
        if (device->samples < FEWEST_SAMPLES || !(busy < idle_below))
            continue;
        idle++;
        if (!idlest || busy < gpu_mean_of(idlest->levels[GPU_BUSY]))
            idlest = device;
    }
    free(owned);
    if (!idlest)
        return;
    char *name = gpu_describe(profile, (uint32_t)(idlest - gpus->devices.items));
    findings_add(
        findings,
        (struct finding){
            .code = "gpu-idle",
            .section = "gpu",
            .seconds = NAN,
            .relevance = FINDING_ALWAYS,
            .text = xformat("%zu of the job's %zu GPUs %s mostly idle: %s is busy %s of the time.",
                            idle, held, idle == 1 ? "is" : "are", name,
                            units_percent(gpu_mean_of(idlest->levels[GPU_BUSY])).text),
            .evidence = xformat("The mean of %u samples; %s.", idlest->samples,
                                idlest->ranks.count ? "ranks do use it" : "no rank uses it"),
            .next_step =
                xstrdup(idlest->ranks.count ? "See what the host does meanwhile under functions "
                                              "and I/O, or give each GPU more work."
                                            : "Give each rank its own GPU, as srun "
                                              "--gpus-per-task=1 does, or ask for fewer."),
        });
    free(name);
}

const struct rule rule_gpu_idle = {.check = check};
