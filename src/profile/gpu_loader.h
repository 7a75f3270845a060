/* What the two halves of the GPU part share while a profile loads. */
#ifndef SONDE_PROFILE_GPU_LOADER_H
#define SONDE_PROFILE_GPU_LOADER_H

#include "profile/gpu.h"
#include "profile/stream_ids.h"

struct gpu_loader {
    struct profile_gpus gpus;
    struct profile *profile;
    struct stream_ids device_ids, kernel_ids;
    struct index devices; /* by node and UUID */
    struct index adapters, kernel_uses;
    struct index uses; /* by process, and its device number or UUID */
    struct names kernels;
};

/* Takes the tables that NVML fills. */
void gpu_devices_read(struct gpu_loader *loader, const struct scan *scan,
                      const struct table *table);
void gpu_devices_finish(struct gpu_loader *loader);

/* The device with this UUID, less its prefix, or INDEX_NONE. */
uint32_t gpu_devices_find(const struct gpu_loader *loader, uint32_t node, const char *uuid);

#endif
