/* The GPU section as JSON. */
#include "report/sections/gpu_json.h"

#include "base/measured.h"
#include "report/render.h"

#include <stdlib.h>

enum {
    MOST_KERNELS = 500,
    MOST_DEVICES = 256,
    MOST_SERIES = 32,
    MOST_USES = 1024,
};

static const char *const work_keys[GPU_WORK_KINDS] = {
    "kernels", "to_device", "to_host", "on_device", "between_devices", "other_copies", "host_wait"};

static const char *const level_keys[GPU_LEVELS] = {"utilisation",
                                                   "memory_utilisation",
                                                   "memory_used_bytes",
                                                   "watts",
                                                   "sm_mhz",
                                                   "pcie_sent_per_second",
                                                   "pcie_received_per_second",
                                                   "memory_mhz",
                                                   "celsius",
                                                   "throttled",
                                                   "throttled_sm_mhz",
                                                   "query_seconds"};

static const char *const flow_keys[GPU_FLOWS] = {"bytes_sent", "bytes_received", "wire_bytes_sent",
                                                 "wire_bytes_received"};

static void put_work(json_t *object, const struct gpu_work_summary *work)
{
    json_put_count(object, "count", work->totals.count);
    json_put_number(object, "total_seconds", seconds_of(work->totals.ns));
    json_put_spread(object, "seconds", &work->seconds);
    json_put_imbalance(object, imbalance_of(&work->seconds));
}

json_t *gpu_kernels_json(struct report *report)
{
    const struct gpu_summary *summary = analysis_get(report->analysis, &gpu_analysis);
    json_t *rows = json_array();
    size_t shown = report_limit(report, "gpu.kernels", summary->kernels.count, MOST_KERNELS);
    for (size_t i = 0; i < shown; i++) {
        const struct gpu_kernel_summary *row = &summary->kernels.items[i];
        json_t *object = json_push_object(rows);
        json_put_known(object, "name", row->kernel->name);
        json_put_known(object, "mangled", row->kernel->mangled);
        json_put_bool(object, "nccl", row->nccl);
        put_work(object, &row->work);
    }
    return rows;
}

static void put_id(json_t *object, const char *key, uint32_t id)
{
    json_put_natural(object, key, id == INDEX_NONE ? -1 : (int64_t)id);
}

static void put_place(json_t *object, const char *pci, const char *path, const char *cpus,
                      int32_t numa)
{
    json_put_known(object, "pci", pci);
    json_put_known(object, "pci_path", path);
    json_put_known(object, "cpus", cpus);
    json_put_natural(object, "numa", numa);
}

static void put_flows(json_t *object, double bytes_per_second, const double bytes[GPU_FLOWS])
{
    json_put_number(object, "bytes_per_second", bytes_per_second);
    for (size_t flow = 0; flow < GPU_FLOWS; flow++)
        json_put_number(object, flow_keys[flow], bytes[flow]);
}

static void put_connection(json_t *object, const struct profile *profile,
                           const struct gpu_device *device, uint32_t id, bool with_series)
{
    static const char *const ends[] = {"gpu", "cpu", "switch", "unknown"};
    const struct gpu_connection *connection = &device->connections.items[id];
    json_put_text(object, "to", ends[connection->end]);
    put_id(object, "device", connection->peer);
    put_flows(object, connection->bytes_per_second, connection->bytes);
    json_t *links = json_put_array(object, "links");
    VEC_FOR (link, &device->links) {
        if (link->connection != id)
            continue;
        json_t *physical = json_push_object(links);
        json_put_count(physical, "link", link->number);
        put_flows(physical, link->bytes_per_second, link->bytes);
    }
    if (!with_series || isnan(connection->bytes[FLOW_SENT]))
        return;
    json_t *series = json_put_object(object, "series");
    for (size_t flow = FLOW_SENT; flow <= FLOW_RECEIVED; flow++) {
        json_t *values = json_put_array(series, flow_keys[flow]);
        for (uint32_t bin = 0; bin < profile->series.bins; bin++)
            json_array_append_new(values, json_out_number(round(connection->series[bin][flow])));
    }
}

static void put_series(json_t *series, const struct profile *profile,
                       const struct gpu_device *device)
{
    for (size_t level = 0; level < GPU_SERIES_LEVELS; level++) {
        json_t *values = json_put_array(series, level_keys[level]);
        for (uint32_t bin = 0; bin < profile->series.bins; bin++)
            json_array_append_new(values, json_out_number(gpu_mean_of(device->series[bin][level])));
    }
    json_t *values = json_put_array(series, "rank_bytes_sent");
    for (uint32_t bin = 0; bin < profile->series.bins; bin++) {
        double bytes = 0;
        VEC_FOR (rank, &device->ranks)
            bytes += profile->ranks[*rank].series[bin].bytes_sent;
        json_array_append_new(values, json_out_number(bytes));
    }
}

static void put_device(json_t *object, const struct profile *profile, uint32_t id, bool with_series)
{
    const struct gpu_device *device = &profile_gpus(profile)->devices.items[id];
    const struct gpu_device_row *row = &device->row;
    put_id(object, "id", id);
    put_id(object, "parent", device->parent);
    json_put_text(object, "host", profile->nodes.items[device->node].host);
    json_put_natural(object, "index", row->index);
    json_put_known(object, "uuid", row->uuid);
    json_put_known(object, "name", row->name);
    json_put_known(object, "driver", row->driver);
    json_put_bool(object, "mig", row->sliced);
    put_place(object, row->pci, row->pci_path, row->cpus, row->numa);
    json_put_natural(object, "pcie_generation", row->pcie_generation);
    json_put_natural(object, "pcie_width", row->pcie_width);
    json_put_number(object, "pcie_bytes_per_second", gpu_pcie_bytes_per_second(device));
    json_put_natural(object, "memory_bytes", row->memory_bytes);
    json_put_natural(object, "max_sm_mhz", row->max_sm_mhz);
    json_put_number(object, "power_limit_watts", measured_value(row->power_limit_mw) / 1000);
    json_put_count(object, "samples", device->samples);
    for (size_t level = 0; level < GPU_LEVELS; level++)
        json_put_number(object, level_keys[level], gpu_mean_of(device->levels[level]));
    json_put_number(object, "peak_memory_bytes", device->peak_memory_bytes);
    json_put_text(object, "throttled_by", gpu_throttle_reason(device->throttle));
    json_t *ranks = json_put_array(object, "ranks");
    VEC_FOR (rank, &device->ranks)
        json_array_append_new(ranks, json_integer(*rank));
    json_t *connections = json_put_array(object, "nvlink");
    for (uint32_t i = 0; i < device->connections.count; i++)
        put_connection(json_push_object(connections), profile, device, i, with_series);
    if (with_series)
        put_series(json_put_object(object, "series"), profile, device);
}

static bool is_in_view(const struct report *report, uint32_t node)
{
    return report->node == INDEX_NONE || report->node == node;
}

static void put_devices(json_t *gpu, struct report *report, const struct profile_gpus *gpus)
{
    const struct profile *profile = report->profile;
    json_t *devices = json_put_array(gpu, "devices"), *adapters = json_put_array(gpu, "adapters");
    size_t total = 0;
    VEC_FOR (device, &gpus->devices)
        total += is_in_view(report, device->node);
    size_t shown = report_limit(report, "gpu.devices", total, MOST_DEVICES);
    size_t with_series = report_limit(report, "gpu.devices.series", shown, MOST_SERIES);
    for (uint32_t id = 0; id < gpus->devices.count; id++) {
        size_t listed = json_array_size(devices);
        if (listed < shown && is_in_view(report, gpus->devices.items[id].node))
            put_device(json_push_object(devices), profile, id, listed < with_series);
    }
    size_t most = report_limit(report, "gpu.adapters", gpus->adapters.count, MOST_DEVICES);
    VEC_FOR (adapter, &gpus->adapters) {
        if (json_array_size(adapters) == most || !is_in_view(report, adapter->node))
            continue;
        json_t *object = json_push_object(adapters);
        json_put_text(object, "host", profile->nodes.items[adapter->node].host);
        json_put_text(object, "name", adapter->row.name);
        put_place(object, adapter->row.pci, adapter->row.pci_path, adapter->row.cpus,
                  adapter->row.numa);
    }
}

static void put_uses(json_t *rows, struct report *report, const struct profile_gpus *gpus)
{
    size_t most = report_limit(report, "gpu.ranks", gpus->uses.count, MOST_USES);
    VEC_FOR (use, &gpus->uses) {
        if (json_array_size(rows) == most || !*use->uuid)
            continue;
        json_t *object = json_push_object(rows);
        json_put_integer(object, "rank", use->rank);
        put_id(object, "device", use->device);
        json_put_text(object, "uuid",
                      use->device == INDEX_NONE ? use->uuid
                                                : gpus->devices.items[use->device].row.uuid);
        json_put_number(object, "peak_memory_bytes", use->peak_memory_bytes);
        json_put_number(object, "kernel_seconds",
                        gpus->traced ? seconds_of(use->work[GPU_KERNEL].ns) : NAN);
    }
}

json_t *gpu_json(struct report *report)
{
    const struct gpu_summary *summary = analysis_get(report->analysis, &gpu_analysis);
    json_t *gpu = json_object();
    json_put_number(gpu, "from", report->profile->series.from);
    json_put_number(gpu, "bin_seconds", report->profile->series.width);
    put_devices(gpu, report, summary->gpus);
    put_uses(json_put_array(gpu, "ranks"), report, summary->gpus);
    if (!summary->gpus->traced) {
        json_put_null(gpu, "kernels");
        json_put_null(gpu, "work");
        return gpu;
    }
    json_object_set_new(gpu, "kernels", gpu_kernels_json(report));
    json_t *work = json_put_object(gpu, "work");
    for (size_t kind = 0; kind < GPU_WORK_KINDS; kind++) {
        json_t *object = json_put_object(work, work_keys[kind]);
        put_work(object, &summary->work[kind]);
        if (kind != GPU_KERNEL && kind != GPU_HOST_WAIT)
            json_put_count(object, "bytes", summary->work[kind].totals.bytes);
    }
    return gpu;
}
