/* Turns CUPTI's activity records into counts. */
#ifndef SONDE_CUDA_ACTIVITY_H
#define SONDE_CUDA_ACTIVITY_H

#include "record/gpu_hooks.h"

/* Skips kinds that it does not know, which another user of CUPTI may have switched on. */
void activity_count(const struct gpu_hooks *hooks, const void *record);

#endif
