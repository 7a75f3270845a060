/* Loads the GPUs themselves: their topology, levels and link traffic. */
#include "base/measured.h"
#include "base/memory.h"
#include "profile/gpu_loader.h"
#include "profile/series.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_LINKS = 64,
    THROTTLES = THROTTLE_POWER_CAP | THROTTLE_HARDWARE | THROTTLE_SOFTWARE_HEAT |
                THROTTLE_HARDWARE_HEAT | THROTTLE_POWER_BRAKE,
};

static uint64_t uuid_key(const char *uuid)
{
    bool prefixed = strncmp(uuid, "GPU-", 4) == 0 || strncmp(uuid, "MIG-", 4) == 0;
    return hash_text(prefixed ? uuid + 4 : uuid);
}

uint32_t gpu_devices_find(const struct gpu_loader *loader, uint32_t node, const char *uuid)
{
    return *uuid ? index_find(&loader->devices, node, uuid_key(uuid)) : INDEX_NONE;
}

static void keep_texts(struct profile *profile, const char **const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *texts[i] = names_keep(&profile->texts, *texts[i]);
}

/* Each agent of a node describes its GPUs again. */
static void read_device(struct gpu_loader *loader, const struct scan *scan,
                        struct gpu_device_row row)
{
    bool added;
    uint64_t key = *row.uuid ? uuid_key(row.uuid) : row.gpu;
    uint32_t parent =
        row.parent ? stream_ids_find(&loader->device_ids, scan, row.parent) : INDEX_NONE;
    stream_ids_define(&loader->device_ids, scan, row.gpu,
                      index_add(&loader->devices, scan->node, key, &added));
    if (!added)
        return;
    const char **texts[] = {&row.uuid, &row.name, &row.driver, &row.pci, &row.pci_path, &row.cpus};
    keep_texts(loader->profile, texts, COUNT_OF(texts));
    struct gpu_device device = {
        .row = row, .node = scan->node, .parent = parent, .peak_memory_bytes = NAN};
    device.series = xcalloc(loader->profile->series.bins, sizeof *device.series);
    VEC_PUSH(&loader->gpus.devices, device);
}

static void read_adapter(struct gpu_loader *loader, const struct scan *scan,
                         struct gpu_adapter_row row)
{
    bool added;
    index_add(&loader->adapters, scan->node, hash_text(row.name), &added);
    const char **texts[] = {&row.name, &row.pci, &row.pci_path, &row.cpus};
    keep_texts(loader->profile, texts, COUNT_OF(texts));
    if (added)
        VEC_PUSH(&loader->gpus.adapters, (struct gpu_adapter){row, scan->node});
}

static struct gpu_device *device_of(struct gpu_loader *loader, const struct scan *scan,
                                    uint32_t gpu)
{
    uint32_t id = stream_ids_find(&loader->device_ids, scan, gpu);
    return id == INDEX_NONE ? NULL : &loader->gpus.devices.items[id];
}

static struct gpu_link *link_of(const struct gpu_device *device, uint32_t number)
{
    VEC_FOR (link, &device->links)
        if (link->number == number)
            return link;
    return NULL;
}

static uint32_t connection_for(struct profile *profile, struct gpu_device *device,
                               const struct gpu_link_row *row)
{
    enum gpu_link_end end = row->end < LINK_TO_UNKNOWN ? row->end : LINK_TO_UNKNOWN;
    const char *pci = end == LINK_TO_SWITCH ? "" : row->end_pci;
    VEC_FOR (known, &device->connections)
        if (known->end == end && strcmp(known->end_pci, pci) == 0)
            return (uint32_t)(known - device->connections.items);
    struct gpu_connection made = {.end = end,
                                  .end_pci = names_keep(&profile->texts, pci),
                                  .peer = INDEX_NONE,
                                  .bytes = {NAN, NAN, NAN, NAN}};
    made.series = xcalloc(profile->series.bins, sizeof *made.series);
    VEC_PUSH(&device->connections, made);
    return (uint32_t)device->connections.count - 1;
}

static void read_link(struct gpu_loader *loader, const struct scan *scan,
                      const struct gpu_link_row *row)
{
    struct gpu_device *device = device_of(loader, scan, row->gpu);
    if (!device || link_of(device, row->link) || device->links.count >= MOST_LINKS)
        return;
    double speed = measured_value(row->bytes_per_second);
    uint32_t connection = connection_for(loader->profile, device, row);
    VEC_PUSH(&device->links, (struct gpu_link){row->link, connection, speed, {NAN, NAN, NAN, NAN}});
    device->connections.items[connection].links++;
    device->connections.items[connection].bytes_per_second += speed;
}

/* An agent outlasts a step, so rows are matched to it by their own times. Empty if nonsense. */
static struct span span_before(int64_t time, uint64_t ns)
{
    return time > 0 && ns <= (uint64_t)time ? (struct span){time - (int64_t)ns, time}
                                            : (struct span){0};
}

static double seconds_in(const struct scan *scan, int64_t time)
{
    return ((double)time - (double)scan->origin) / 1e9;
}

static void add_mean(struct gpu_mean *mean, double value, double seconds)
{
    if (!isnan(value))
        *mean = (struct gpu_mean){mean->sum + value * seconds, mean->seconds + seconds};
}

static void read_sample(struct gpu_loader *loader, const struct scan *scan,
                        const struct gpu_sample_row *row)
{
    struct gpu_device *device = device_of(loader, scan, row->gpu);
    struct span span = span_before(row->time, row->ns);
    double at = seconds_in(scan, row->time), seconds = seconds_of(row->ns);
    if (!device || !span_length(span) || at < scan->profile->from || at > scan->profile->to)
        return;
    bool throttled = row->throttle >= 0 && row->throttle & THROTTLES && row->busy_percent != 0;
    const double levels[GPU_LEVELS] = {
        [GPU_BUSY] = measured_value(row->busy_percent) * 0.01,
        [GPU_MEMORY_BUSY] = measured_value(row->memory_busy_percent) * 0.01,
        [GPU_MEMORY_BYTES] = measured_value(row->memory_bytes),
        [GPU_WATTS] = measured_value(row->power_mw) * 1e-3,
        [GPU_SM_MHZ] = measured_value(row->sm_mhz),
        [GPU_PCIE_SENT] = measured_value(row->pcie_sent_rate),
        [GPU_PCIE_RECEIVED] = measured_value(row->pcie_received_rate),
        [GPU_MEMORY_MHZ] = measured_value(row->memory_mhz),
        [GPU_CELSIUS] = measured_value(row->celsius),
        [GPU_THROTTLED] = row->throttle < 0 ? NAN : (double)throttled,
        [GPU_THROTTLED_MHZ] = throttled ? measured_value(row->sm_mhz) : NAN,
        [GPU_QUERY_SECONDS] = measured_value(row->query_ns) * 1e-9,
    };
    device->samples++;
    device->throttle |= throttled ? (uint64_t)row->throttle & THROTTLES : 0;
    device->peak_memory_bytes = fmax(device->peak_memory_bytes, levels[GPU_MEMORY_BYTES]);
    for (size_t i = 0; i < GPU_LEVELS; i++)
        add_mean(&device->levels[i], levels[i], seconds);
    for (struct series_walk walk = series_walk(scan, span.from, span); series_next(&walk);)
        for (size_t i = 0; i < GPU_SERIES_LEVELS; i++)
            add_mean(&device->series[walk.bin][i], levels[i], seconds * walk.share);
}

static void read_traffic(struct gpu_loader *loader, const struct scan *scan,
                         const struct gpu_traffic_row *row)
{
    struct gpu_device *device = device_of(loader, scan, row->gpu);
    struct gpu_link *link = device ? link_of(device, row->link) : NULL;
    struct span span = span_before(row->time, row->ns);
    if (!link || !span_length(span) || seconds_in(scan, span.to) < scan->profile->from ||
        seconds_in(scan, span.from) > scan->profile->to)
        return;
    struct gpu_connection *connection = &device->connections.items[link->connection];
    const int64_t bytes[GPU_FLOWS] = {row->bytes_sent, row->bytes_received, row->wire_bytes_sent,
                                      row->wire_bytes_received};
    for (size_t flow = 0; flow < GPU_FLOWS; flow++) {
        if (bytes[flow] < 0) {
            if (!isnan(link->bytes[flow]))
                profile_add_gap(loader->profile, "some NVLink traffic",
                                "a counter was reset or stopped answering, so totals are too low");
            continue;
        }
        measured_add(&link->bytes[flow], (double)bytes[flow]);
        measured_add(&connection->bytes[flow], (double)bytes[flow]);
        struct series_walk walk = series_walk(scan, span.from, span);
        while (flow <= FLOW_RECEIVED && series_next(&walk))
            connection->series[walk.bin][flow] += (double)bytes[flow] * walk.share;
    }
}

void gpu_devices_read(struct gpu_loader *loader, const struct scan *scan, const struct table *table)
{
    struct table_cursor cursor;
    const void *row;
    if (scan_open(&cursor, table, &gpu_sample_table)) {
        while ((row = scan_next(scan, &cursor)))
            read_sample(loader, scan, row);
    } else if (scan_open(&cursor, table, &gpu_traffic_table)) {
        while ((row = scan_next(scan, &cursor)))
            read_traffic(loader, scan, row);
    } else if (scan_open(&cursor, table, &gpu_device_table)) {
        while ((row = scan_next(scan, &cursor)))
            read_device(loader, scan, *(const struct gpu_device_row *)row);
    } else if (scan_open(&cursor, table, &gpu_link_table)) {
        while ((row = scan_next(scan, &cursor)))
            read_link(loader, scan, row);
    } else if (scan_open(&cursor, table, &gpu_adapter_table)) {
        while ((row = scan_next(scan, &cursor)))
            read_adapter(loader, scan, *(const struct gpu_adapter_row *)row);
    }
}

void gpu_devices_finish(struct gpu_loader *loader)
{
    struct index by_pci = {0};
    VEC(uint32_t) ids = {0};
    VEC_FOR (device, &loader->gpus.devices) {
        bool added = false;
        if (*device->row.pci)
            index_add(&by_pci, device->node, hash_text(device->row.pci), &added);
        if (added)
            VEC_PUSH(&ids, (uint32_t)(device - loader->gpus.devices.items));
    }
    VEC_FOR (device, &loader->gpus.devices) {
        VEC_FOR (connection, &device->connections) {
            uint32_t found = index_find(&by_pci, device->node, hash_text(connection->end_pci));
            if (found < ids.count) {
                connection->peer = ids.items[found];
                connection->end = LINK_TO_GPU;
            }
        }
    }
    index_clear(&by_pci);
    free(ids.items);
}
