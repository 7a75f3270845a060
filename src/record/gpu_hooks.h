/* How the CUDA module, a library of its own, counts into the probe's segment. */
#ifndef SONDE_RECORD_GPU_HOOKS_H
#define SONDE_RECORD_GPU_HOOKS_H

#include "record/live_gpu.h"

#include <stdbool.h>

#define GPU_HOOKS_SYMBOL "sonde_gpu_hooks_1"
#define GPU_MODULE_FILE "libsonde-cuda.so" /* beside the probe */

/* One thread at a time may call these. */
struct gpu_hooks {
    /* False if this process is not being recorded. */
    bool (*start)(void);
    void (*device)(uint32_t ordinal, const uint8_t uuid[16]);
    void (*work)(enum gpu_work kind, uint32_t ordinal, const char *name, uint64_t ns,
                 uint64_t bytes);
    void (*gap)(const char *what, const char *why);

    /* Has `leave` called before the program takes CUPTI's records. False if it already has. */
    bool (*watch)(void (*leave)(void));
};

#endif
