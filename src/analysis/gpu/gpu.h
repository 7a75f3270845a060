/* Where the ranks' GPU time went. */
#ifndef SONDE_ANALYSIS_GPU_GPU_H
#define SONDE_ANALYSIS_GPU_GPU_H

#include "analysis/analysis.h"
#include "analysis/balance/spread.h"
#include "profile/gpu.h"

/* Spreads are over the ranks that used a GPU. */
struct gpu_work_summary {
    struct gpu_totals totals;
    struct spread seconds;
};

struct gpu_kernel_summary {
    const struct gpu_kernel *kernel;
    bool nccl; /* it communicates, and mostly waits for other ranks */
    struct gpu_work_summary work;
};

struct gpu_summary {
    const struct profile_gpus *gpus;
    VEC(int32_t) ranks;                     /* that used a GPU; ascending */
    VEC(struct gpu_kernel_summary) kernels; /* longest first */
    struct gpu_work_summary work[GPU_WORK_KINDS];
    struct spread computing;   /* seconds in kernels other than NCCL's */
    struct spread host_copies; /* seconds in copies to and from the host */
};

extern const struct analysis gpu_analysis; /* gives struct gpu_summary */

/* "GPU 2", "GPU 0 slice 1", with " on node07" where the step has several nodes. Free the result. */
char *gpu_describe(const struct profile *profile, uint32_t device);

/* Each way, after the line code's overhead; NaN if unknown. */
double gpu_pcie_bytes_per_second(const struct gpu_device *device);

/* The reasons in an enum gpu_throttle mask, in words. */
const char *gpu_throttle_reason(uint64_t mask);

#endif
