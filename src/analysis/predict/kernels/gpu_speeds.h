/* What a GPU's microbenchmarks measured. */
#ifndef SONDE_ANALYSIS_PREDICT_KERNELS_GPU_SPEEDS_H
#define SONDE_ANALYSIS_PREDICT_KERNELS_GPU_SPEEDS_H

#include "base/error.h"

#include <jansson.h>

/* Operations or bytes a second. A multiply-add is two operations. */
struct gpu_speeds {
    char name[128];
    double fp32, fp64, integer_multiply_add, integer_add, load_store;
    double dram;

    /* Each may be NaN. */
    double l2;
    double empty_kernel_seconds; /* on the GPU, one after another */
    double launch_seconds;       /* of the host */
    double to_device, to_host;   /* from pinned memory */
    double copy_latency_seconds;
};

/* Reads a machine file's "gpu", or a gpuroofperf table. From a table of several GPUs, `choice`
 * picks the one whose name contains it; it may be NULL if there is only one. */
int gpu_speeds_load(struct gpu_speeds *speeds, const char *path, const char *choice,
                    struct error *err);

/* From the "gpu" object itself. */
int gpu_speeds_from_json(struct gpu_speeds *speeds, const json_t *gpu, struct error *err);

/* As measured, or else a usual figure. `speeds` may be NULL. */
double gpu_empty_kernel_seconds(const struct gpu_speeds *speeds);

#endif
