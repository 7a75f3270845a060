/* A kernel's time on a GPU. docs/predict-kernels.md has the formulas and their errors. */
#ifndef SONDE_ANALYSIS_PREDICT_KERNELS_KERNEL_MODEL_H
#define SONDE_ANALYSIS_PREDICT_KERNELS_KERNEL_MODEL_H

#include "analysis/predict/kernels/gpu_speeds.h"
#include "analysis/predict/kernels/kernels.h"

enum kernel_model {
    MODEL_ROOFLINE, /* the published one: the slower of arithmetic and DRAM */
    MODEL_COUNTERS, /* adds launches, the L2 cache, and imperfect overlap */
    MODEL_SCALED,   /* a measured time, times the counters' ratio between the two GPUs */
};

/* Over all launches. `seconds` is NaN, with `why`, for a kernel that cannot be predicted. */
struct kernel_time {
    enum kernel_model model; /* the one used */
    double seconds;
    double compute_seconds, dram_seconds, l2_seconds, launch_seconds;
    bool compute_bound;
    const char *why;
};

/* MODEL_SCALED needs the kernel's measured time and `profiled_on`; without, it is MODEL_COUNTERS.
 */
struct kernel_time kernel_predict(const struct kernel *kernel, enum kernel_model model,
                                  const struct gpu_speeds *gpu,
                                  const struct gpu_speeds *profiled_on);

/* "roofline", "counters" or "scaled". */
const char *kernel_model_name(enum kernel_model model);

#endif
