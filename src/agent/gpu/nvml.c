/* Opening NVML. */
#include "agent/gpu/nvml.h"

#include "base/memory.h"

#include <dlfcn.h>
#include <string.h>

#define ENTRY(name)                                                                                \
    {                                                                                              \
        "nvml" #name, offsetof(struct nvml, name)                                                  \
    }

static const struct {
    const char *symbol;
    size_t offset;
} entries[] = {
    ENTRY(Init_v2),
    ENTRY(Shutdown),
    ENTRY(ErrorString),
    ENTRY(SystemGetDriverVersion),
    ENTRY(DeviceGetCount_v2),
    ENTRY(DeviceGetHandleByIndex_v2),
    ENTRY(DeviceGetUUID),
    ENTRY(DeviceGetName),
    ENTRY(DeviceGetPciInfo_v3),
    ENTRY(DeviceGetMaxPcieLinkGeneration),
    ENTRY(DeviceGetCurrPcieLinkWidth),
    ENTRY(DeviceGetMaxClockInfo),
    ENTRY(DeviceGetEnforcedPowerLimit),
    ENTRY(DeviceGetMigMode),
    ENTRY(DeviceGetMaxMigDeviceCount),
    ENTRY(DeviceGetMigDeviceHandleByIndex),
    ENTRY(DeviceGetNvLinkState),
    ENTRY(DeviceGetNvLinkRemoteDeviceType),
    ENTRY(DeviceGetNvLinkRemotePciInfo_v2),
    ENTRY(DeviceGetUtilizationRates),
    ENTRY(DeviceGetMemoryInfo),
    ENTRY(DeviceGetMemoryInfo_v2),
    ENTRY(DeviceGetPowerUsage),
    ENTRY(DeviceGetClockInfo),
    ENTRY(DeviceGetTemperature),
    ENTRY(DeviceGetCurrentClocksEventReasons),
    ENTRY(DeviceGetCurrentClocksThrottleReasons),
    ENTRY(DeviceGetPcieThroughput),
    ENTRY(DeviceGetFieldValues),
    ENTRY(DeviceGetComputeRunningProcesses_v3),
};

static int not_found(void)
{
    return NV_FUNCTION_NOT_FOUND;
}

int nvml_open(struct nvml *nvml, struct error *err)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    if (!library || !dlsym(library, "nvmlErrorString"))
        return error_set(err, "NVML was not found");
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        void *function = dlsym(library, entries[i].symbol);
        if (!function)
            function = (void *)not_found;
        memcpy((char *)nvml + entries[i].offset, &function, sizeof function);
    }
    int result = nvml->Init_v2();
    if (result != NV_SUCCESS)
        return error_set(err, "NVML could not start: %s", nvml->ErrorString(result));
    return 0;
}

int64_t nvml_field_value(const struct nv_field *field)
{
    if (field->result != NV_SUCCESS)
        return -1;
    return field->type == NV_VALUE_UNSIGNED_INT ? field->small
                                                : (int64_t)(field->large & INT64_MAX);
}
