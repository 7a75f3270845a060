/* What a profiler says of a program's kernels, in the terms of the quantitative roofline model. */
#ifndef SONDE_ANALYSIS_PREDICT_KERNELS_KERNELS_H
#define SONDE_ANALYSIS_PREDICT_KERNELS_KERNELS_H

#include "base/error.h"
#include "base/names.h"

enum kernel_operation {
    OPERATION_INTEGER,
    OPERATION_FP16,
    OPERATION_FP32,
    OPERATION_FP64,
};

/* Sums over all launches. */
struct kernel {
    const char *name; /* as in the input */
    double launches;
    enum kernel_operation operation; /* the dominant one */
    double operations;
    double dram_bytes;
    double l2_bytes;                    /* NaN if the profile lacks it */
    double fused_efficiency;            /* 0.5 with no multiply-add, 1 with nothing else */
    double compute_share, memory_share; /* of the instructions */
    double measured_seconds;            /* NaN if the profile lacks it */
};

struct kernel_profile {
    VEC(struct kernel) kernels; /* in the input's order */
    const char *device;         /* that it was profiled on, or "" */
    struct names texts;
};

/* Reads Nsight Compute's or nvprof's CSV, or gpuroofperf's JSON. Several files of one program add
 * to each other, as nvprof's metrics and times do. `profile` starts zeroed; clear it either way. */
int kernel_profile_load(struct kernel_profile *profile, const char *const *paths, size_t count,
                        struct error *err);
void kernel_profile_clear(struct kernel_profile *profile);

#endif
