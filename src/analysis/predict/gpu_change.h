/* How much longer a recorded run's kernels would take on another GPU. */
#ifndef SONDE_ANALYSIS_PREDICT_GPU_CHANGE_H
#define SONDE_ANALYSIS_PREDICT_GPU_CHANGE_H

#include "analysis/analysis.h"
#include "analysis/predict/kernels/kernel_model.h"

struct gpu_move {
    const struct gpu_speeds *to;
    const struct gpu_speeds *from;         /* NULL if unknown */
    const struct kernel_profile *counters; /* NULL without */
    enum kernel_model model;
};

/* Of the kernels' time, and of the copies'. */
struct gpu_change {
    double factor, low, high;
    double copy_factor;
    double covered; /* the share of the recorded kernel time that had counters */
};

#define GPU_UNCHANGED ((struct gpu_change){1, 1, 1, 1, 0})

/* Kernels without counters change as the others do. With no counters at all, they follow memory
 * bandwidth, and the range covers arithmetic. */
int gpu_change_for(struct analysis_context *context, const struct gpu_move *move,
                   struct gpu_change *change, struct error *err);

#endif
