/* Notices a CUDA profiler of the program's own. */
#ifndef SONDE_PROBE_GPU_PROFILER_H
#define SONDE_PROBE_GPU_PROFILER_H

#include <stdbool.h>

/* As `watch` in record/gpu_hooks.h. */
bool profiler_watch(void (*leave)(void));

#endif
