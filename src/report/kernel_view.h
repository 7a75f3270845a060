/* Predicted kernel times, as text and as JSON. */
#ifndef SONDE_REPORT_KERNEL_VIEW_H
#define SONDE_REPORT_KERNEL_VIEW_H

#include "analysis/predict/kernels/kernel_model.h"

#include <stdio.h>

/* The arguments of kernel_predict, for every kernel of a profile. */
struct kernel_view {
    const struct kernel_profile *profile;
    enum kernel_model model;
    const struct gpu_speeds *gpu, *profiled_on;
};

json_t *kernel_view_json(const struct kernel_view *view);
void kernel_view_text(const struct kernel_view *view, FILE *out);

#endif
