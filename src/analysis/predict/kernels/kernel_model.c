/* A kernel's time on a GPU. */
#include "analysis/predict/kernels/kernel_model.h"

#include <math.h>

const char *kernel_model_name(enum kernel_model model)
{
    static const char *const names[] = {"roofline", "counters", "scaled"};
    return names[model];
}

/* The peak rate, cut by the share of multiply-adds and by the time that other instructions take. */
static double compute_seconds(const struct kernel *kernel, const struct gpu_speeds *gpu)
{
    double peak = kernel->operation == OPERATION_FP64   ? gpu->fp64
                  : kernel->operation == OPERATION_FP32 ? gpu->fp32
                                                        : gpu->integer_multiply_add;
    double other_share = 1 - kernel->compute_share - kernel->memory_share;
    double own = kernel->compute_share * gpu->fp32 / peak;
    double all = own + kernel->memory_share * gpu->fp32 / 2 / gpu->load_store +
                 other_share * gpu->fp32 / 2 / gpu->integer_add;
    return kernel->operations > 0
               ? kernel->operations * all / (kernel->fused_efficiency * own * peak)
               : 0;
}

static struct kernel_time from_counters(const struct kernel *kernel, enum kernel_model model,
                                        const struct gpu_speeds *gpu)
{
    struct kernel_time time = {.model = model, .l2_seconds = NAN, .launch_seconds = NAN};
    time.compute_seconds = compute_seconds(kernel, gpu);
    time.dram_seconds = kernel->dram_bytes / gpu->dram;
    double memory = time.dram_seconds;
    if (model == MODEL_ROOFLINE) {
        time.seconds = fmax(time.compute_seconds, memory);
    } else {
        time.l2_seconds = kernel->l2_bytes / gpu->l2;
        time.launch_seconds = kernel->launches * gpu_empty_kernel_seconds(gpu);
        memory = fmax(memory, time.l2_seconds);
        time.seconds = time.launch_seconds + hypot(time.compute_seconds, memory);
    }
    time.compute_bound = time.compute_seconds > memory;
    return time;
}

struct kernel_time kernel_predict(const struct kernel *kernel, enum kernel_model model,
                                  const struct gpu_speeds *gpu,
                                  const struct gpu_speeds *profiled_on)
{
    if (kernel->operation == OPERATION_FP16)
        return (struct kernel_time){
            model, NAN, NAN, NAN, NAN, NAN, .why = "the model has no rate for half precision"};
    if (model == MODEL_SCALED && (!profiled_on || isnan(kernel->measured_seconds)))
        model = MODEL_COUNTERS;
    struct kernel_time time = from_counters(kernel, model, gpu);
    if (model == MODEL_SCALED) {
        double there = from_counters(kernel, model, profiled_on).seconds;
        time.seconds = kernel->measured_seconds * (there > 0 ? time.seconds / there : 1);
    }
    return time;
}
