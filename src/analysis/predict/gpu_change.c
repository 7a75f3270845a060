/* Joins a run's kernel times to a profiler's counters. */
#include "analysis/predict/gpu_change.h"

#include "analysis/gpu/gpu.h"

#include <math.h>
#include <string.h>

/* The kernel model's mean error on programs that it was not made for. */
static const double KERNEL_ERROR = 0.31;

/* Profilers differ on return types, namespaces and parameters. */
static const char *bare_name(const char *name, size_t *length)
{
    static const char unnamed[] = "(anonymous namespace)::";
    const char *start = name, *at = name;
    while (*at && *at != '<' && (*at != '(' || strncmp(at, unnamed, strlen(unnamed)) == 0)) {
        at += *at == '(' ? strlen(unnamed) : 1;
        start = at[-1] == ':' || at[-1] == ' ' ? at : start;
    }
    *length = (size_t)(at - start);
    return start;
}

static const struct kernel *counters_of(const struct kernel_profile *profile,
                                        const struct gpu_kernel *recorded)
{
    const struct kernel *alike = NULL;
    size_t length, other_length;
    const char *name = bare_name(recorded->name, &length);
    VEC_FOR (kernel, &profile->kernels) {
        if (strcmp(kernel->name, recorded->name) == 0 || !strcmp(kernel->name, recorded->mangled))
            return kernel;
        const char *other = bare_name(kernel->name, &other_length);
        if (!alike && length && length == other_length && memcmp(name, other, length) == 0)
            alike = kernel;
    }
    return alike;
}

/* The run's own time stands in for the profiler's, which locks clocks and flushes caches. */
static double seconds_there(const struct gpu_move *move, struct kernel kernel,
                            struct gpu_totals recorded)
{
    double times = (double)recorded.count / kernel.launches;
    kernel.measured_seconds = seconds_of(recorded.ns) / times;
    return times * kernel_predict(&kernel, move->model, move->to, move->from).seconds;
}

static int change_by_counters(const struct gpu_summary *gpu, const struct gpu_move *move,
                              struct gpu_change *change, struct error *err)
{
    double all = 0, before = 0, after = 0;
    VEC_FOR (each, &gpu->kernels) {
        if (each->nccl)
            continue;
        const struct kernel *kernel = counters_of(move->counters, each->kernel);
        double there = kernel ? seconds_there(move, *kernel, each->work.totals) : NAN;
        double here = seconds_of(each->work.totals.ns);
        all += here;
        before += isfinite(there) ? here : 0;
        after += isfinite(there) ? there : 0;
    }
    if (!(before > 0))
        return error_set(err, "none of the run's kernels is among those of --kernels");
    change->factor = after / before;
    change->covered = before / all;
    double error = KERNEL_ERROR * (2 - change->covered);
    change->low = change->factor * (1 - error);
    change->high = change->factor * (1 + error);
    return 0;
}

int gpu_change_for(struct analysis_context *context, const struct gpu_move *move,
                   struct gpu_change *change, struct error *err)
{
    const struct gpu_summary *gpu = analysis_get(context, &gpu_analysis);
    const struct gpu_speeds *from = move->from, *to = move->to;
    *change = GPU_UNCHANGED;
    if (!gpu || !gpu->kernels.count)
        return error_set(err, "%s recorded no GPU kernel, so another GPU cannot be predicted",
                         context->profile->name);
    if (from && isfinite(from->to_host / to->to_host))
        change->copy_factor = from->to_host / to->to_host;
    if (move->counters)
        return change_by_counters(gpu, move, change, err);
    if (!from)
        return error_set(err, "another GPU needs --kernels, or the speeds of the GPU that the run "
                              "used: in the machine file, or with --profiled-on");
    double single = from->fp32 / to->fp32, twice = from->fp64 / to->fp64;
    change->factor = from->dram / to->dram;
    change->low = fmin(change->factor, fmin(single, twice)) * (1 - KERNEL_ERROR);
    change->high = fmax(change->factor, fmax(single, twice)) * (1 + KERNEL_ERROR);
    return 0;
}
