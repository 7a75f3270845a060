/* What Sonde needs of NVML, which it opens at run time. None of it creates a CUDA context.
 * tests/nvidia checks these declarations against NVIDIA's header. */
#ifndef SONDE_AGENT_GPU_NVML_H
#define SONDE_AGENT_GPU_NVML_H

#include "base/error.h"

#include <stdint.h>

enum {
    NV_SUCCESS = 0,
    NV_NOT_SUPPORTED = 3,
    NV_DRIVER_NOT_LOADED = 9,
    NV_FUNCTION_NOT_FOUND = 13,
    NV_GPU_IS_LOST = 15,

    NV_MAX_LINKS = 18,
    NV_TEXT_BYTES = 96,
    NV_CLOCK_SM = 1,
    NV_CLOCK_MEMORY = 2,
    NV_TEMPERATURE_GPU = 0,
    NV_PCIE_SENT = 0, /* in kilobytes of 1,024 bytes a second */
    NV_PCIE_RECEIVED = 1,
    NV_VALUE_UNSIGNED_INT = 1,
};

/* Each takes a link as its scope. */
enum nv_field_id {
    NV_FIELD_COMMON_LINK_SPEED = 90, /* MB a second */
    NV_FIELD_DATA_SENT = 138,        /* KiB; these four until NVLink 4 */
    NV_FIELD_DATA_RECEIVED = 139,
    NV_FIELD_RAW_SENT = 140,
    NV_FIELD_RAW_RECEIVED = 141,
    NV_FIELD_LINK_SPEED = 164,
    NV_FIELD_BYTES_SENT = 202, /* bytes; these two from NVLink 5 */
    NV_FIELD_BYTES_RECEIVED = 204,
};

typedef void *nv_device;

struct nv_pci {
    char old_text[16];
    unsigned domain, bus, device;
    unsigned identity[2];
    char text[32];
};

struct nv_memory {
    uint64_t total, free, used;
};

#define NV_MEMORY_2_VERSION ((unsigned)sizeof(struct nv_memory_2) | 2U << 24)

/* Here `used` leaves out what the driver reserves, as nvidia-smi does. */
struct nv_memory_2 {
    unsigned version;
    uint64_t total, reserved, free, used;
};

struct nv_busy {
    unsigned gpu, memory; /* percent */
};

struct nv_process {
    unsigned pid;
    uint64_t memory; /* all ones where it is not available */
    unsigned instances[2];
};

struct nv_field {
    unsigned id, scope;
    int64_t timestamp, latency;
    int type, result;
    union {
        unsigned small;
        uint64_t large;
    };
};

/* One that the driver lacks answers NV_FUNCTION_NOT_FOUND. Power is in milliwatts. */
struct nvml {
    int (*Init_v2)(void);
    int (*Shutdown)(void);
    const char *(*ErrorString)(int result);
    int (*SystemGetDriverVersion)(char *text, unsigned room);
    int (*DeviceGetCount_v2)(unsigned *count);
    int (*DeviceGetHandleByIndex_v2)(unsigned index, nv_device *device);
    int (*DeviceGetUUID)(nv_device, char *text, unsigned room);
    int (*DeviceGetName)(nv_device, char *text, unsigned room);
    int (*DeviceGetPciInfo_v3)(nv_device, struct nv_pci *pci);
    int (*DeviceGetMaxPcieLinkGeneration)(nv_device, unsigned *generation);
    int (*DeviceGetCurrPcieLinkWidth)(nv_device, unsigned *width);
    int (*DeviceGetMaxClockInfo)(nv_device, int clock, unsigned *mhz);
    int (*DeviceGetEnforcedPowerLimit)(nv_device, unsigned *limit);
    int (*DeviceGetMigMode)(nv_device, unsigned *current, unsigned *pending);
    int (*DeviceGetMaxMigDeviceCount)(nv_device, unsigned *count);
    int (*DeviceGetMigDeviceHandleByIndex)(nv_device, unsigned index, nv_device *slice);
    int (*DeviceGetNvLinkState)(nv_device, unsigned link, int *active);
    int (*DeviceGetNvLinkRemoteDeviceType)(nv_device, unsigned link, int *type);
    int (*DeviceGetNvLinkRemotePciInfo_v2)(nv_device, unsigned link, struct nv_pci *pci);
    int (*DeviceGetUtilizationRates)(nv_device, struct nv_busy *busy);
    int (*DeviceGetMemoryInfo)(nv_device, struct nv_memory *memory);
    int (*DeviceGetMemoryInfo_v2)(nv_device, struct nv_memory_2 *memory);
    int (*DeviceGetPowerUsage)(nv_device, unsigned *power);
    int (*DeviceGetClockInfo)(nv_device, int clock, unsigned *mhz);
    int (*DeviceGetTemperature)(nv_device, int sensor, unsigned *celsius);
    int (*DeviceGetCurrentClocksEventReasons)(nv_device, uint64_t *reasons);
    int (*DeviceGetCurrentClocksThrottleReasons)(nv_device, uint64_t *reasons);
    int (*DeviceGetPcieThroughput)(nv_device, int direction, unsigned *rate);
    int (*DeviceGetFieldValues)(nv_device, int count, struct nv_field *fields);
    int (*DeviceGetComputeRunningProcesses_v3)(nv_device, unsigned *count, struct nv_process *);
};

/* Loads and starts the library, which can take seconds. */
int nvml_open(struct nvml *nvml, struct error *err);

/* A field's value, or -1. */
int64_t nvml_field_value(const struct nv_field *field);

#endif
