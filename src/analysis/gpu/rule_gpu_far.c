/* Finds ranks that are bound to cores far from their GPU, so that copies cross between sockets. */
#include "analysis/findings/describe.h"
#include "analysis/findings/findings.h"
#include "analysis/gpu/gpu.h"
#include "base/memory.h"
#include "base/ranges.h"
#include "base/units.h"

#include <stdlib.h>

enum {
    HIGHEST_CPU = 1 << 20
};

/* Crossing sockets is taken to cost at most this share of a copy's time. */
static const double crossing_share = 0.5;

static bool are_apart(const char *first, const char *second)
{
    range_set a = {0}, b = {0};
    bool apart = ranges_parse(first, HIGHEST_CPU, &a, NULL) == 0 &&
                 ranges_parse(second, HIGHEST_CPU, &b, NULL) == 0 && a.count && b.count;
    VEC_FOR (x, &a)
        VEC_FOR (y, &b)
            apart = apart && (x->last < y->first || y->last < x->first);
    free(a.items);
    free(b.items);
    return apart;
}

static const char *nearest_cpus(const struct profile_gpus *gpus, uint32_t id)
{
    const struct gpu_device *device = &gpus->devices.items[id];
    return (device->parent == INDEX_NONE ? device : &gpus->devices.items[device->parent])->row.cpus;
}

static double copy_seconds(const struct gpu_use *use)
{
    return seconds_of(use->work[GPU_COPY_TO_DEVICE].ns + use->work[GPU_COPY_TO_HOST].ns);
}

static void check(struct analysis_context *context, struct findings *findings)
{
    const struct profile *profile = context->profile;
    const struct profile_gpus *gpus = profile_gpus(profile);
    const struct gpu_use *worst = NULL;
    size_t far = 0;
    VEC_FOR (use, &gpus->uses) {
        if (use->device == INDEX_NONE ||
            !are_apart(profile->ranks[use->rank].cpus, nearest_cpus(gpus, use->device)))
            continue;
        far++;
        if (!worst || copy_seconds(use) > copy_seconds(worst))
            worst = use;
    }
    if (!worst)
        return;
    char *name = gpu_describe(profile, worst->device);
    const char *near = nearest_cpus(gpus, worst->device);
    findings_add(findings,
                 (struct finding){
                     .code = "gpu-far",
                     .section = "gpu",
                     .seconds = copy_seconds(worst) * crossing_share,
                     .text = xformat("Rank %d runs on CPUs %s, far from its %s.", worst->rank,
                                     profile->ranks[worst->rank].cpus, name),
                     .evidence = xformat(
                         "It copies to and from the host for %s; the saving assumes that half "
                         "of that is distance. Ranks placed like this: %zu.",
                         units_seconds(copy_seconds(worst)).text, far),
                     .next_step = xformat(
                         "Bind the rank within CPUs %s, or use srun --gpu-bind=closest.", near),
                 });
    free(name);
}

const struct rule rule_gpu_far = {.check = check};
