/* A stand-in for libnvidia-ml.so.1. A device's handle is its number plus one. */
#include "agent/gpu/nvml.h"

#include "node.h"

#include <stdio.h>

enum {
    INVALID_ARGUMENT = 2,
    NOT_FOUND = 6,
    START_KIB = 1 << 30, /* counters run from when the driver was loaded */
};

static int number_of(nv_device device)
{
    return (int)(intptr_t)device - 1;
}

static bool has_fault(const char *name)
{
    return variable_is("STAND_IN_FAULT", name);
}

static bool is_used(int gpu)
{
    bool used = false;
    for (uint32_t i = 0; i < node_state()->holder_count; i++)
        used |= node_state()->holders[i].gpu == gpu;
    return used;
}

/* The result of reading any counter. A GPU is lost once it is used. */
static int health(nv_device device)
{
    if (has_fault("lost") && number_of(device) == 1 && is_used(1))
        return NV_GPU_IS_LOST;
    return has_fault("unsupported") ? NV_NOT_SUPPORTED : NV_SUCCESS;
}

static int answer(unsigned *to, unsigned value, int result)
{
    if (result == NV_SUCCESS)
        *to = value;
    return result;
}

int nvmlInit_v2(void)
{
    while (has_fault("hang"))
        pause();
    return has_fault("no-driver") ? NV_DRIVER_NOT_LOADED : NV_SUCCESS;
}

const char *nvmlErrorString(int result)
{
    if (result == NV_DRIVER_NOT_LOADED)
        return "Driver Not Loaded";
    return result == NV_NOT_SUPPORTED ? "Not Supported" : "Another Error";
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    return answer(count, (unsigned)gpu_count(), NV_SUCCESS);
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, nv_device *device)
{
    *device = (nv_device)(intptr_t)(index + 1);
    return NV_SUCCESS;
}

int nvmlDeviceGetUUID(nv_device device, char *text, unsigned room)
{
    int number = number_of(device);
    snprintf(text, room, "%s-00010203-0405-0607-0809-0a0b0c0d0e%02x",
             number >= FIRST_SLICE ? "MIG" : "GPU", number);
    return NV_SUCCESS;
}

int nvmlDeviceGetName(nv_device device, char *text, unsigned room)
{
    snprintf(text, room, "Stand-in %s", number_of(device) >= FIRST_SLICE ? "slice" : "GPU");
    return NV_SUCCESS;
}

int nvmlDeviceGetPciInfo_v3(nv_device device, struct nv_pci *pci)
{
    *pci = (struct nv_pci){.bus = 0x10 * (unsigned)(number_of(device) + 1)};
    return NV_SUCCESS;
}

int nvmlDeviceGetMaxPcieLinkGeneration(nv_device device, unsigned *generation)
{
    return answer(generation, 4, health(device));
}

int nvmlDeviceGetCurrPcieLinkWidth(nv_device device, unsigned *width)
{
    return answer(width, 16, health(device));
}

int nvmlDeviceGetMaxClockInfo(nv_device device, int clock, unsigned *mhz)
{
    return answer(mhz, clock == NV_CLOCK_SM ? 1500 : 1200, health(device));
}

int nvmlDeviceGetMigMode(nv_device device, unsigned *current, unsigned *pending)
{
    *current = *pending = number_of(device) == 0 && variable_is("STAND_IN_NODE", "mig");
    return NV_SUCCESS;
}

int nvmlDeviceGetMaxMigDeviceCount(nv_device device, unsigned *count)
{
    return answer(count, 7, health(device));
}

int nvmlDeviceGetMigDeviceHandleByIndex(nv_device device, unsigned index, nv_device *slice)
{
    (void)device;
    return index < 2 ? nvmlDeviceGetHandleByIndex_v2(FIRST_SLICE + index, slice) : NOT_FOUND;
}

int nvmlDeviceGetNvLinkState(nv_device device, unsigned link, int *active)
{
    (void)device;
    *active = 1;
    if (gpu_count() == 1)
        return NV_NOT_SUPPORTED;
    return link < MOST_LINKS ? NV_SUCCESS : INVALID_ARGUMENT;
}

int nvmlDeviceGetNvLinkRemoteDeviceType(nv_device device, unsigned link, int *type)
{
    (void)device, (void)link;
    *type = gpu_count() == 8 ? 2 : 0;
    return NV_SUCCESS;
}

int nvmlDeviceGetNvLinkRemotePciInfo_v2(nv_device device, unsigned link, struct nv_pci *pci)
{
    int peer = (int)link / 2 + ((int)link / 2 >= number_of(device));
    if (gpu_count() == 8)
        return NV_NOT_SUPPORTED;
    return nvmlDeviceGetPciInfo_v3((nv_device)(intptr_t)(peer + 1), pci);
}

int nvmlDeviceGetUtilizationRates(nv_device device, struct nv_busy *busy)
{
    unsigned percent = has_fault("starved") ? 4 : 90;
    *busy = (struct nv_busy){is_used(number_of(device)) ? percent : 0, 30};
    return gpu_count() == 1 ? NV_NOT_SUPPORTED : health(device);
}

int nvmlDeviceGetMemoryInfo(nv_device device, struct nv_memory *memory)
{
    *memory = (struct nv_memory){16ULL << 30, 13ULL << 30, 3ULL << 30};
    return health(device);
}

int nvmlDeviceGetMemoryInfo_v2(nv_device device, struct nv_memory_2 *memory)
{
    memory->used = 2ULL << 30;
    return memory->version == 0x02000028 ? health(device) : INVALID_ARGUMENT;
}

int nvmlDeviceGetPowerUsage(nv_device device, unsigned *milliwatts)
{
    return answer(milliwatts, 250000, health(device));
}

static bool is_hot(nv_device device)
{
    return has_fault("hot") && number_of(device) == 1;
}

int nvmlDeviceGetClockInfo(nv_device device, int clock, unsigned *mhz)
{
    unsigned sm = is_hot(device) ? 750 : 1500;
    return answer(mhz, clock == NV_CLOCK_SM ? sm : 1200, health(device));
}

/* Only the older of the two names, as in drivers before 535. */
int nvmlDeviceGetCurrentClocksThrottleReasons(nv_device device, uint64_t *reasons)
{
    *reasons = is_hot(device) ? 0x40 : !is_used(number_of(device));
    return health(device);
}

int nvmlDeviceGetPcieThroughput(nv_device device, int direction, unsigned *kilobytes)
{
    return answer(kilobytes, direction == NV_PCIE_SENT ? 1000 : 3000, health(device));
}

/* The switched node has NVLink 5's counters, and the mesh the earlier ones. */
static bool read_field(int gpu, struct nv_field *field)
{
    const struct node_state *state = node_state();
    uint64_t sent = START_KIB + state->sent_kib[gpu][field->scope % MOST_LINKS];
    uint64_t received = START_KIB + state->received_kib[gpu][field->scope % MOST_LINKS];
    bool newer = gpu_count() == 8;
    field->type = 3;
    switch (field->id) {
    case NV_FIELD_COMMON_LINK_SPEED:
        field->type = NV_VALUE_UNSIGNED_INT;
        field->large = UINT64_MAX;
        field->small = 25000;
        return true;
    case NV_FIELD_DATA_SENT:
    case NV_FIELD_DATA_RECEIVED:
        field->large = field->id == NV_FIELD_DATA_SENT ? sent : received;
        return !newer;
    case NV_FIELD_RAW_SENT:
    case NV_FIELD_RAW_RECEIVED:
        field->large = (field->id == NV_FIELD_RAW_SENT ? sent : received) * 9 / 8;
        return !newer;
    case NV_FIELD_BYTES_SENT:
    case NV_FIELD_BYTES_RECEIVED:
        field->large = (field->id == NV_FIELD_BYTES_SENT ? sent : received) * 1024;
        return newer;
    default:
        return false;
    }
}

int nvmlDeviceGetFieldValues(nv_device device, int count, struct nv_field *fields)
{
    for (int i = 0; i < count; i++)
        fields[i].result =
            read_field(number_of(device), &fields[i]) ? health(device) : NV_NOT_SUPPORTED;
    return NV_SUCCESS;
}

int nvmlDeviceGetComputeRunningProcesses_v3(nv_device device, unsigned *count,
                                            struct nv_process *processes)
{
    const struct node_state *state = node_state();
    *count = 0;
    for (uint32_t i = 0; i < state->holder_count; i++)
        if (state->holders[i].gpu == number_of(device))
            processes[(*count)++] =
                (struct nv_process){(unsigned)state->holders[i].pid, 1ULL << 30};
    return health(device);
}
