/* The GPU section as JSON. */
#ifndef SONDE_REPORT_SECTIONS_GPU_JSON_H
#define SONDE_REPORT_SECTIONS_GPU_JSON_H

#include "analysis/gpu/gpu.h"
#include "report/report.h"

#include <jansson.h>

/* A new object, and a new array of the kernels that it lists. */
json_t *gpu_json(struct report *report);
json_t *gpu_kernels_json(struct report *report);

#endif
