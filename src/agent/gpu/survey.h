/* The node's GPUs as NVML shows them: found once, then read each interval. Every call here may
 * block, so all are made by the sampler's thread, which owns the survey while it works. */
#ifndef SONDE_AGENT_GPU_SURVEY_H
#define SONDE_AGENT_GPU_SURVEY_H

#include "agent/gpu/nvml.h"
#include "base/names.h"
#include "record/rows_gpu.h"

enum {
    LINK_COUNTERS = 4 /* in the order of a gpu_traffic_row */
};

struct surveyed_link {
    struct gpu_link_row row;
    int64_t counters[LINK_COUNTERS]; /* bytes at the last reading, or -1 */
};

struct surveyed_gpu {
    struct gpu_device_row row;
    nv_device handle;
    VEC(struct surveyed_link) links;
    bool byte_counters; /* its links have NVLink 5's counters */
    int64_t read_at;    /* on the monotonic clock; 0 before the first reading */
};

struct gpu_holder {
    int pid;
    const char *uuid;
    int64_t memory_bytes;
};

struct gpu_survey {
    struct nvml nvml;
    const char *root; /* where sys/ is */
    struct names texts;
    VEC(struct surveyed_gpu) gpus;
    VEC(struct gpu_adapter_row) adapters;

    /* The last reading, with times on the monotonic clock. */
    VEC(struct gpu_sample_row) samples;
    VEC(struct gpu_traffic_row) traffic;
    VEC(struct gpu_holder) holders;

    /* What could not be measured, and why, in pairs. */
    VEC(const char *) gaps;
};

/* False, with a gap, if there is nothing to read. */
bool gpu_survey_start(struct gpu_survey *survey);

/* PCIe's rates take 40 ms a GPU, so a reading that somebody waits for goes without. */
void gpu_survey_read(struct gpu_survey *survey, bool with_pcie);
void gpu_survey_clear(struct gpu_survey *survey);

/* Whether `result` is success. If not, notes that `what` is not measured on `gpu`, which may be
 * NULL. */
bool gpu_survey_check(struct gpu_survey *survey, const struct surveyed_gpu *gpu, const char *what,
                      int result);

#endif
