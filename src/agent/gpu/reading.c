/* One reading of the node's GPUs. */
#include "agent/clock.h"
#include "agent/gpu/survey.h"

#include <string.h>

enum {
    MOST_HOLDERS = 256
};

static int64_t used_memory(struct gpu_survey *survey, const struct surveyed_gpu *gpu)
{
    struct nv_memory_2 memory = {.version = NV_MEMORY_2_VERSION};
    struct nv_memory older;
    if (survey->nvml.DeviceGetMemoryInfo_v2(gpu->handle, &memory) == NV_SUCCESS)
        return (int64_t)memory.used;
    int result = survey->nvml.DeviceGetMemoryInfo(gpu->handle, &older);
    return gpu_survey_check(survey, gpu, "GPU memory", result) ? (int64_t)older.used : -1;
}

static int32_t indexed(struct gpu_survey *survey, const struct surveyed_gpu *gpu, const char *what,
                       int (*query)(nv_device, int, unsigned *), int which)
{
    unsigned value;
    return gpu_survey_check(survey, gpu, what, query(gpu->handle, which, &value))
               ? (int32_t)(value & INT32_MAX)
               : -1;
}

static void read_levels(struct gpu_survey *survey, const struct surveyed_gpu *gpu,
                        struct gpu_sample_row *row)
{
    const struct nvml *nvml = &survey->nvml;
    struct nv_busy busy;
    unsigned power;
    uint64_t reasons;
    if (gpu_survey_check(survey, gpu, "GPU utilisation",
                         nvml->DeviceGetUtilizationRates(gpu->handle, &busy))) {
        row->busy_percent = (int32_t)busy.gpu;
        row->memory_busy_percent = (int32_t)busy.memory;
    }
    if (gpu_survey_check(survey, gpu, "GPU power", nvml->DeviceGetPowerUsage(gpu->handle, &power)))
        row->power_mw = power;
    row->sm_mhz = indexed(survey, gpu, "GPU clocks", nvml->DeviceGetClockInfo, NV_CLOCK_SM);
    row->memory_mhz = indexed(survey, gpu, "GPU clocks", nvml->DeviceGetClockInfo, NV_CLOCK_MEMORY);
    row->celsius =
        indexed(survey, gpu, "GPU temperature", nvml->DeviceGetTemperature, NV_TEMPERATURE_GPU);
    int result = nvml->DeviceGetCurrentClocksEventReasons(gpu->handle, &reasons);
    if (result == NV_FUNCTION_NOT_FOUND)
        result = nvml->DeviceGetCurrentClocksThrottleReasons(gpu->handle, &reasons);
    if (gpu_survey_check(survey, gpu, "GPU throttling", result))
        row->throttle = (int64_t)(reasons & INT64_MAX);
}

/* All of a GPU's links in one query. Returns whether any counter answered. */
static bool query_links(struct gpu_survey *survey, const struct surveyed_gpu *gpu,
                        int64_t counters[][LINK_COUNTERS], int *result)
{
    static const unsigned in_kib[] = {NV_FIELD_DATA_SENT, NV_FIELD_DATA_RECEIVED, NV_FIELD_RAW_SENT,
                                      NV_FIELD_RAW_RECEIVED};
    static const unsigned in_bytes[] = {NV_FIELD_BYTES_SENT, NV_FIELD_BYTES_RECEIVED};
    size_t each = gpu->byte_counters ? 2 : LINK_COUNTERS, count = each * gpu->links.count;
    struct nv_field fields[NV_MAX_LINKS * LINK_COUNTERS] = {0};
    for (size_t i = 0; i < count; i++) {
        fields[i].id = (gpu->byte_counters ? in_bytes : in_kib)[i % each];
        fields[i].scope = gpu->links.items[i / each].row.link;
    }
    memset(counters, 0xff, gpu->links.count * sizeof *counters);
    *result = survey->nvml.DeviceGetFieldValues(gpu->handle, (int)count, fields);
    if (*result != NV_SUCCESS)
        return false;
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        int64_t value = nvml_field_value(&fields[i]);
        if (value < 0)
            *result = fields[i].result;
        else if (gpu->byte_counters || value <= INT64_MAX / 1024)
            counters[i / each][i % each] = gpu->byte_counters ? value : value * 1024;
        any |= value >= 0;
    }
    return any;
}

static void read_links(struct gpu_survey *survey, struct surveyed_gpu *gpu,
                       const struct gpu_sample_row *sample)
{
    int64_t counters[NV_MAX_LINKS][LINK_COUNTERS];
    int result;
    if (!query_links(survey, gpu, counters, &result) && !gpu->read_at) {
        gpu->byte_counters = true;
        gpu->byte_counters = query_links(survey, gpu, counters, &result);
    }
    gpu_survey_check(survey, gpu, "NVLink traffic", result);
    for (size_t i = 0; i < gpu->links.count; i++) {
        struct surveyed_link *link = &gpu->links.items[i];
        int64_t rise[LINK_COUNTERS];
        for (size_t c = 0; c < LINK_COUNTERS; c++) {
            /* A fall means that the counter was reset, and the interval's bytes are unknown. */
            bool known = link->counters[c] >= 0 && counters[i][c] >= link->counters[c];
            rise[c] = known ? counters[i][c] - link->counters[c] : -1;
            link->counters[c] = counters[i][c];
        }
        if (gpu->read_at)
            VEC_PUSH(&survey->traffic,
                     (struct gpu_traffic_row){sample->gpu, link->row.link, sample->time, sample->ns,
                                              rise[0], rise[1], rise[2], rise[3]});
    }
}

static void read_holders(struct gpu_survey *survey, const struct surveyed_gpu *gpu)
{
    struct nv_process processes[MOST_HOLDERS];
    unsigned count = MOST_HOLDERS;
    int result = survey->nvml.DeviceGetComputeRunningProcesses_v3(gpu->handle, &count, processes);
    if (!gpu_survey_check(survey, gpu, "GPU memory by process", result))
        return;
    const char *dash = strchr(gpu->row.uuid, '-');
    for (unsigned i = 0; dash && i < count && i < MOST_HOLDERS; i++) {
        int64_t bytes = processes[i].memory <= INT64_MAX ? (int64_t)processes[i].memory : -1;
        VEC_PUSH(&survey->holders, (struct gpu_holder){(int)processes[i].pid, dash + 1, bytes});
    }
}

/* A slice has only its memory and its processes; the rest belongs to the whole GPU. */
static void read_gpu(struct gpu_survey *survey, struct surveyed_gpu *gpu)
{
    int64_t now = clock_monotonic();
    struct gpu_sample_row row = {
        gpu->row.gpu, now, gpu->read_at ? (uint64_t)(now - gpu->read_at) : 0,
        -1,           -1,  -1,
        -1,           -1,  -1,
        -1,           -1,  -1,
        -1,           -1};
    row.memory_bytes = used_memory(survey, gpu);
    if (!gpu->row.parent)
        read_levels(survey, gpu, &row);
    if (gpu->links.count)
        read_links(survey, gpu, &row);
    if (!gpu->row.sliced)
        read_holders(survey, gpu);
    row.query_ns = clock_monotonic() - now;
    gpu->read_at = now;
    VEC_PUSH(&survey->samples, row);
}

/* NVML also has byte counters for PCIe, but they wrap, with no way to tell how often. */
static int64_t pcie_rate(struct gpu_survey *survey, const struct surveyed_gpu *gpu, int direction)
{
    int64_t kilobytes =
        indexed(survey, gpu, "PCIe traffic", survey->nvml.DeviceGetPcieThroughput, direction);
    return kilobytes < 0 ? -1 : kilobytes * 1024;
}

void gpu_survey_read(struct gpu_survey *survey, bool with_pcie)
{
    survey->samples.count = survey->traffic.count = survey->holders.count = 0;
    VEC_FOR (gpu, &survey->gpus)
        read_gpu(survey, gpu);
    for (size_t i = 0; with_pcie && i < survey->gpus.count; i++) {
        const struct surveyed_gpu *gpu = &survey->gpus.items[i];
        if (gpu->row.parent)
            continue;
        survey->samples.items[i].pcie_sent_rate = pcie_rate(survey, gpu, NV_PCIE_SENT);
        survey->samples.items[i].pcie_received_rate = pcie_rate(survey, gpu, NV_PCIE_RECEIVED);
    }
}
