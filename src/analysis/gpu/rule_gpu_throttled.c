/* Finds a GPU that heat or power holds below its clock. */
#include "analysis/findings/describe.h"
#include "analysis/findings/findings.h"
#include "analysis/gpu/gpu.h"
#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>

/* A GPU under full load sits at its power limit by design, a little under its top clock. */
static const double ordinary_loss = 0.15;

static double lost_seconds(const struct gpu_device *device)
{
    struct gpu_mean clock = device->levels[GPU_THROTTLED_MHZ];
    double loss = 1 - gpu_mean_of(clock) / device->row.max_sm_mhz;
    return device->row.max_sm_mhz > 0 && loss > ordinary_loss ? loss * clock.seconds : 0;
}

static void check(struct analysis_context *context, struct findings *findings)
{
    const struct profile *profile = context->profile;
    const struct profile_gpus *gpus = profile_gpus(profile);
    const struct gpu_device *worst = NULL;
    VEC_FOR (device, &gpus->devices)
        if (device->ranks.count && lost_seconds(device) > (worst ? lost_seconds(worst) : 0))
            worst = device;
    if (!worst)
        return;
    char *name = gpu_describe(profile, (uint32_t)(worst - gpus->devices.items));
    findings_add(findings,
                 (struct finding){
                     .code = "gpu-throttled",
                     .section = "gpu",
                     .seconds = fmin(lost_seconds(worst), profile->elapsed),
                     .text = xformat("%s is slowed by %s for %s of the time.", name,
                                     gpu_throttle_reason(worst->throttle),
                                     units_percent(gpu_mean_of(worst->levels[GPU_THROTTLED])).text),
                     .evidence = xformat(
                         "It then runs at %.0f MHz of %d. The saving assumes that its kernels "
                         "scale with the clock.",
                         gpu_mean_of(worst->levels[GPU_THROTTLED_MHZ]), worst->row.max_sm_mhz),
                     .next_step = xformat(
                         "If other GPUs keep their clock, tell the cluster's staff of %s, and "
                         "avoid that node.",
                         worst->row.uuid),
                 });
    free(name);
}

const struct rule rule_gpu_throttled = {.check = check};
