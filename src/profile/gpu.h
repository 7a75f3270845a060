/* The GPUs of a profile's nodes, and what its ranks did on them. Ids are positions in the arrays.
 */
#ifndef SONDE_PROFILE_GPU_H
#define SONDE_PROFILE_GPU_H

#include "profile/profile.h"
#include "record/live_gpu.h"
#include "record/rows_gpu.h"

#include <math.h>

/* Samples weighted by the seconds that each stands for. */
struct gpu_mean {
    double sum, seconds;
};

static inline double gpu_mean_of(struct gpu_mean mean)
{
    return mean.seconds > 0 ? mean.sum / mean.seconds : NAN;
}

enum gpu_level {
    GPU_BUSY, /* 0 to 1 */
    GPU_MEMORY_BUSY,
    GPU_MEMORY_BYTES,
    GPU_WATTS,
    GPU_SM_MHZ,
    GPU_PCIE_SENT, /* bytes a second */
    GPU_PCIE_RECEIVED,
    GPU_SERIES_LEVELS, /* those above are also kept over time */
    GPU_MEMORY_MHZ = GPU_SERIES_LEVELS,
    GPU_CELSIUS,
    GPU_THROTTLED,     /* 1 while busy and held back by power or heat */
    GPU_THROTTLED_MHZ, /* the clock during those samples */
    GPU_QUERY_SECONDS,
    GPU_LEVELS,
};

enum gpu_flow {
    FLOW_SENT,
    FLOW_RECEIVED,
    FLOW_WIRE_SENT,
    FLOW_WIRE_RECEIVED,
    GPU_FLOWS,
};

/* A physical NVLink. Bytes are NaN where they were not measured. */
struct gpu_link {
    uint32_t number;
    uint32_t connection; /* among its GPU's */
    double bytes_per_second;
    double bytes[GPU_FLOWS];
};

/* A logical link: all the physical ones from a GPU to one other GPU, a CPU, or the switches. */
struct gpu_connection {
    enum gpu_link_end end;
    const char *end_pci;
    uint32_t peer; /* a device, or INDEX_NONE */
    uint32_t links;
    double bytes_per_second; /* each way */
    double bytes[GPU_FLOWS];
    double (*series)[2]; /* bytes sent and received in each of the profile's bins */
};

struct gpu_device {
    struct gpu_device_row row; /* its `gpu` and `parent` mean nothing here */
    uint32_t node;
    uint32_t parent; /* a slice's GPU, or INDEX_NONE */
    uint32_t samples;
    struct gpu_mean levels[GPU_LEVELS];
    double peak_memory_bytes;
    uint64_t throttle; /* every enum gpu_throttle seen while it was busy */
    struct gpu_mean (*series)[GPU_SERIES_LEVELS];
    VEC(struct gpu_link) links;
    VEC(struct gpu_connection) connections;
    VEC(int32_t) ranks; /* that use it, or a slice of it; ascending */
};

struct gpu_adapter {
    struct gpu_adapter_row row;
    uint32_t node;
};

struct gpu_totals {
    uint64_t count, ns, bytes;
};

static inline void gpu_totals_add(struct gpu_totals *sum, struct gpu_totals more)
{
    sum->count += more.count;
    sum->ns += more.ns;
    sum->bytes += more.bytes;
}

/* One rank on one GPU. */
struct gpu_use {
    int32_t rank;
    const char *uuid;         /* without its prefix; "" if CUDA never said */
    uint32_t device;          /* INDEX_NONE without NVML */
    double peak_memory_bytes; /* NaN: not measured */
    struct gpu_totals work[GPU_WORK_KINDS];
};

struct gpu_kernel {
    const char *name, *mangled; /* both "" for those that were folded */
};

struct gpu_kernel_use {
    int32_t rank;
    uint32_t kernel;
    struct gpu_totals totals;
};

struct profile_gpus {
    VEC(struct gpu_device) devices;
    VEC(struct gpu_adapter) adapters;
    VEC(struct gpu_use) uses; /* by rank */
    VEC(struct gpu_kernel) kernels;
    VEC(struct gpu_kernel_use) kernel_uses; /* by rank */
    bool traced;                            /* CUPTI saw some rank */
};

/* Nothing here is measured by region, so it is empty when one is selected. */
const struct profile_gpus *profile_gpus(const struct profile *profile);

#endif
