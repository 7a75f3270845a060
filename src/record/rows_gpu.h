/* The tables of GPUs, under the conventions of record/rows.h. -1 is "not measured".
 *
 * In a collective_row whose call starts with "nccl", `root` is a rank within the communicator. */
#ifndef SONDE_RECORD_ROWS_GPU_H
#define SONDE_RECORD_ROWS_GPU_H

#include "record/table.h"

#include <string.h>

/* NCCL's calls and its kernels both have names that start so. */
static inline bool call_is_nccl(const char *name)
{
    return strncmp(name, "nccl", 4) == 0;
}

/* A GPU that the job can see on this node, or a MIG slice of one. */
struct gpu_device_row {
    uint32_t gpu, parent;
    int32_t index; /* NVML's; a slice's is within its parent */
    const char *uuid, *name, *driver;
    const char *pci;      /* as in "0000:3b:00.0" */
    const char *pci_path; /* from the host bridge down, as in "pci0000:3a/0000:3a:00.0" */
    const char *cpus;     /* those nearest */
    int32_t numa;
    int64_t memory_bytes;
    int32_t pcie_generation, pcie_width;
    int32_t max_sm_mhz;
    int64_t power_limit_mw;
    uint32_t sliced; /* 1 in MIG mode */
};

struct gpu_adapter_row {
    const char *name, *pci, *pci_path, *cpus;
    int32_t numa;
};

enum gpu_link_end {
    LINK_TO_GPU = 0,
    LINK_TO_CPU = 1,
    LINK_TO_SWITCH = 2,
    LINK_TO_UNKNOWN = 3,
};

/* One NVLink that is up. */
struct gpu_link_row {
    uint32_t gpu, link;
    uint32_t end; /* enum gpu_link_end */
    const char *end_pci;
    int64_t bytes_per_second; /* each way */
};

/* Levels, read at `time`, which stand for the `ns` before it. */
struct gpu_sample_row {
    uint32_t gpu;
    int64_t time;
    uint64_t ns;
    int32_t busy_percent, memory_busy_percent;
    int64_t memory_bytes, power_mw;
    int32_t sm_mhz, memory_mhz, celsius;
    int64_t throttle;                           /* NVML's clock event reasons */
    int64_t pcie_sent_rate, pcie_received_rate; /* bytes a second, over 20 ms */
    int64_t query_ns;                           /* all that but the PCIe rates, which sleep */
};

enum gpu_throttle {
    THROTTLE_POWER_CAP = 0x4,
    THROTTLE_HARDWARE = 0x8,
    THROTTLE_SOFTWARE_HEAT = 0x20,
    THROTTLE_HARDWARE_HEAT = 0x40,
    THROTTLE_POWER_BRAKE = 0x80,
};

/* Bytes in the `ns` before `time`: payload, and with the protocol's overhead. */
struct gpu_traffic_row {
    uint32_t gpu, link;
    int64_t time;
    uint64_t ns;
    int64_t bytes_sent, bytes_received, wire_bytes_sent, wire_bytes_received;
};

/* From CUDA, once: what a device number means in a process. From NVML, with `ordinal` -1, each
 * interval: the process holds this much of the GPU's memory. */
struct gpu_use_row {
    uint32_t process;
    int32_t ordinal;
    const char *uuid; /* without its "GPU-" or "MIG-" */
    int64_t memory_bytes;
};

/* Shared by the stream's processes. */
struct gpu_kernel_row {
    uint32_t kernel;
    const char *name, *mangled;
};

struct gpu_work_row {
    uint32_t process, ordinal;
    uint32_t kind;   /* enum gpu_work */
    uint32_t kernel; /* 0 for other work, and for kernels whose names were folded */
    uint64_t count, ns, bytes;
};

struct nccl_peer_row {
    uint32_t process, region;
    uint64_t comm;
    int32_t peer; /* within the communicator */
    uint64_t messages_sent, bytes_sent, messages_received, bytes_received;
};

extern const struct table_kind gpu_device_table, gpu_adapter_table, gpu_link_table,
    gpu_sample_table, gpu_traffic_table, gpu_use_table, gpu_kernel_table, gpu_work_table,
    nccl_peer_table;

#endif
