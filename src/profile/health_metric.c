/* Names the metrics of node health, and works them out from a sample's rows. */
#include "profile/health_metric.h"

#include "base/measured.h"

#include <math.h>
#include <stdio.h>

const struct health_metric_info health_metrics[HEALTH_METRICS] = {
    [HEALTH_CPU_BUSY] = {"cpu_busy", "CPU use", HEALTH_FRACTION, 0.25},
    [HEALTH_IOWAIT] = {"iowait", "iowait", HEALTH_FRACTION, 0.02},
    [HEALTH_STEAL] = {"steal", "stolen CPU time", HEALTH_FRACTION, 0.1},
    [HEALTH_BLOCKED] = {"blocked", "blocked processes", HEALTH_COUNT, 0.75},
    [HEALTH_CPU_PRESSURE] = {"cpu_pressure", "CPU pressure", HEALTH_FRACTION, 0.2},
    [HEALTH_MEMORY_PRESSURE] = {"memory_pressure", "memory pressure", HEALTH_FRACTION, 0.05},
    [HEALTH_IO_PRESSURE] = {"io_pressure", "I/O pressure", HEALTH_FRACTION, 0.1},
    [HEALTH_MEMORY_USED] = {"memory_used", "memory in use", HEALTH_BYTES, 4e9},
    [HEALTH_DIRTY] = {"dirty", "dirty pages", HEALTH_BYTES, 5e7},
    [HEALTH_WRITEBACK] = {"writeback", "pages in write-back", HEALTH_BYTES, 1e7},
    [HEALTH_SWAPPED] = {"swapped", "swap in use", HEALTH_BYTES, 1e8},
    [HEALTH_DISK_READ] = {"disk_read", "disk reads", HEALTH_BYTE_RATE, 2e7},
    [HEALTH_DISK_WRITTEN] = {"disk_written", "disk writes", HEALTH_BYTE_RATE, 2e7},
    [HEALTH_DISK_BUSY] = {"disk_busy", "disk utilisation", HEALTH_FRACTION, 0.2},
    [HEALTH_DISK_LATENCY] = {"disk_latency", "disk latency", HEALTH_SECONDS, 5e-4},
    [HEALTH_NETWORK_RECEIVED] = {"network_received", "network input", HEALTH_BYTE_RATE, 5e7},
    [HEALTH_NETWORK_SENT] = {"network_sent", "network output", HEALTH_BYTE_RATE, 5e7},
    [HEALTH_NETWORK_ERRORS] = {"network_errors", "network errors and drops", HEALTH_RATE, 5},
    [HEALTH_NFS_READ] = {"nfs_read", "NFS reads", HEALTH_BYTE_RATE, 2e7},
    [HEALTH_NFS_WRITTEN] = {"nfs_written", "NFS writes", HEALTH_BYTE_RATE, 2e7},
    [HEALTH_NFS_LATENCY] = {"nfs_latency", "NFS latency", HEALTH_SECONDS, 1e-3},
    [HEALTH_NFS_RETRANSMISSIONS] = {"nfs_retransmissions", "NFS retransmissions", HEALTH_RATE, 0.5},
    [HEALTH_LUSTRE_READ] = {"lustre_read", "Lustre reads", HEALTH_BYTE_RATE, 5e7},
    [HEALTH_LUSTRE_WRITTEN] = {"lustre_written", "Lustre writes", HEALTH_BYTE_RATE, 5e7},
    [HEALTH_LUSTRE_LATENCY] = {"lustre_latency", "Lustre latency", HEALTH_SECONDS, 1e-3},
};

const char *health_unit_name(enum health_unit unit)
{
    static const char *const names[] = {"fraction",         "count",  "per_second", "bytes",
                                        "bytes_per_second", "seconds"};
    return names[unit];
}

static struct quantity small_count(double count)
{
    if (!(count < 10))
        return units_count(count);
    struct quantity quantity;
    snprintf(quantity.text, sizeof quantity.text, "%g", round(count * 10) / 10);
    return quantity;
}

struct quantity health_quantity(enum health_metric metric, double value)
{
    static struct quantity (*const formats[])(double) = {
        units_percent, small_count, units_rate, units_binary_bytes, units_byte_rate, units_seconds};
    return formats[health_metrics[metric].unit](value);
}

static void add_count(int64_t *sum, int64_t more)
{
    if (more >= 0 && __builtin_add_overflow(*sum < 0 ? 0 : *sum, more, sum))
        *sum = INT64_MAX;
}

void health_device_add(struct health_device_row *sum, const struct health_device_row *row)
{
    add_count(&sum->read_bytes, row->read_bytes);
    add_count(&sum->written_bytes, row->written_bytes);
    add_count(&sum->operations, row->operations);
    add_count(&sum->errors, row->errors);
    add_count(&sum->wait_ns, row->wait_ns);
    if (row->busy_ns > sum->busy_ns)
        sum->busy_ns = row->busy_ns;
}

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

/* Counters tick coarsely, so a short sample can show more than all of its time. */
static double share(double part, double whole)
{
    return part > whole && whole > 0 ? 1 : ratio(part, whole);
}

static double latency(const struct health_device_row *device)
{
    return ratio(measured_value(device->wait_ns), measured_value(device->operations)) / 1e9;
}

void health_values(const struct health_row *row,
                   const struct health_device_row devices[HEALTH_DEVICE_KINDS],
                   float values[HEALTH_METRICS])
{
    const struct health_device_row *disk = &devices[HEALTH_DISK], *net = &devices[HEALTH_NETWORK];
    const struct health_device_row *nfs = &devices[HEALTH_NFS], *lustre = &devices[HEALTH_LUSTRE];
    double ns = (double)row->ns, seconds = ns / 1e9;
    double busy = measured_value(row->user_ns) + measured_value(row->system_ns);
    double cpu = busy + measured_value(row->idle_ns) + fmax(0, measured_value(row->iowait_ns)) +
                 fmax(0, measured_value(row->steal_ns));
    const double exact[HEALTH_METRICS] = {
        [HEALTH_CPU_BUSY] = share(busy, cpu),
        [HEALTH_IOWAIT] = share(measured_value(row->iowait_ns), cpu),
        [HEALTH_STEAL] = share(measured_value(row->steal_ns), cpu),
        [HEALTH_BLOCKED] = measured_value(row->blocked),
        [HEALTH_CPU_PRESSURE] = share(measured_value(row->cpu_stall_ns), ns),
        [HEALTH_MEMORY_PRESSURE] = share(measured_value(row->memory_stall_ns), ns),
        [HEALTH_IO_PRESSURE] = share(measured_value(row->io_stall_ns), ns),
        [HEALTH_MEMORY_USED] =
            measured_value(row->memory_bytes) - measured_value(row->available_bytes),
        [HEALTH_DIRTY] = measured_value(row->dirty_bytes),
        [HEALTH_WRITEBACK] = measured_value(row->writeback_bytes),
        [HEALTH_SWAPPED] = measured_value(row->swapped_bytes),
        [HEALTH_DISK_READ] = ratio(measured_value(disk->read_bytes), seconds),
        [HEALTH_DISK_WRITTEN] = ratio(measured_value(disk->written_bytes), seconds),
        [HEALTH_DISK_BUSY] = share(measured_value(disk->busy_ns), ns),
        [HEALTH_DISK_LATENCY] = latency(disk),
        [HEALTH_NETWORK_RECEIVED] = ratio(measured_value(net->read_bytes), seconds),
        [HEALTH_NETWORK_SENT] = ratio(measured_value(net->written_bytes), seconds),
        [HEALTH_NETWORK_ERRORS] = ratio(measured_value(net->errors), seconds),
        [HEALTH_NFS_READ] = ratio(measured_value(nfs->read_bytes), seconds),
        [HEALTH_NFS_WRITTEN] = ratio(measured_value(nfs->written_bytes), seconds),
        [HEALTH_NFS_LATENCY] = latency(nfs),
        [HEALTH_NFS_RETRANSMISSIONS] = ratio(measured_value(nfs->errors), seconds),
        [HEALTH_LUSTRE_READ] = ratio(measured_value(lustre->read_bytes), seconds),
        [HEALTH_LUSTRE_WRITTEN] = ratio(measured_value(lustre->written_bytes), seconds),
        [HEALTH_LUSTRE_LATENCY] = latency(lustre),
    };
    for (int metric = 0; metric < HEALTH_METRICS; metric++)
        values[metric] = (float)exact[metric];
}
