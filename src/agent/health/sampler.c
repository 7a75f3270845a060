/* Turns readings of a node's running counters into rows of increases. */
#include "agent/health/sampler.h"

#include "agent/clock.h"
#include "agent/health/devices.h"
#include "agent/procfs.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_CORES = 1 << 16
};

/* The rows that it keeps hold counters as they stood at the last reading. */
struct health_sampler {
    const char *root;
    bool by_core;
    int64_t tick_ns;
    struct buffer text;
    struct health_row node;
    VEC(struct health_core_row) cores; /* by number; `time` is 0 for one not yet seen */
    struct device_reader reader;
    struct index device_index;
    VEC(struct health_device_row) devices;
};

/* A counter that went back was reset or has wrapped, so its increase is not known. */
static int64_t increase(int64_t before, int64_t now)
{
    return before < 0 || now < before ? -1 : now - before;
}

/* The kernel's idle and iowait times may step back a little (proc(5)). */
static int64_t time_increase(int64_t before, int64_t now)
{
    return before < 0 || now < 0 ? -1 : now > before ? now - before : 0;
}

/* The numbers of a cpu line in proc/stat. */
static struct health_core_row parse_cpu(const struct health_sampler *sampler, const char *numbers)
{
    enum {
        USER,
        NICE,
        SYSTEM,
        IDLE,
        IOWAIT,
        IRQ,
        SOFTIRQ,
        STEAL,
        FIELDS
    };
    int64_t ticks[FIELDS], unit = sampler->tick_ns;
    health_read_numbers(numbers, ticks, FIELDS);
    return (struct health_core_row){
        .user_ns = health_scale(health_add(ticks[USER], ticks[NICE]), unit),
        .system_ns =
            health_scale(health_add(ticks[SYSTEM], health_add(ticks[IRQ], ticks[SOFTIRQ])), unit),
        .iowait_ns = health_scale(ticks[IOWAIT], unit),
        .steal_ns = health_scale(ticks[STEAL], unit),
        .idle_ns = health_scale(ticks[IDLE], unit),
    };
}

static void sample_cores(struct health_sampler *sampler, const char *stat, int64_t now,
                         struct frame_writer *writer)
{
    for (const char *line = stat; (line = strstr(line, "\ncpu"));) {
        char *numbers;
        line += strlen("\ncpu");
        unsigned long core = strtoul(line, &numbers, 10);
        if (numbers == line || core >= MOST_CORES)
            continue;
        VEC_EXTEND(&sampler->cores, core + 1);
        struct health_core_row *before = &sampler->cores.items[core];
        struct health_core_row reading = parse_cpu(sampler, numbers);
        if (before->time && writer)
            frame_writer_add(
                writer, &health_core_table,
                &(struct health_core_row){now, (uint32_t)core,
                                          time_increase(before->user_ns, reading.user_ns),
                                          time_increase(before->system_ns, reading.system_ns),
                                          time_increase(before->iowait_ns, reading.iowait_ns),
                                          time_increase(before->steal_ns, reading.steal_ns),
                                          time_increase(before->idle_ns, reading.idle_ns)});
        *before = reading;
        before->time = now;
    }
}

static int64_t stall_ns(const char *pressure, const char *key)
{
    const char *line = procfs_field(pressure, key), *total = line ? strstr(line, "total=") : NULL;
    int64_t microseconds;
    health_read_numbers(total ? total + strlen("total=") : NULL, &microseconds, 1);
    return health_scale(microseconds, 1000);
}

static const char *read_file(struct health_sampler *sampler, const char *path)
{
    return health_read_file(&sampler->text, sampler->root, path);
}

static struct health_row read_node(struct health_sampler *sampler, int64_t now,
                                   struct frame_writer *writer)
{
    const char *text = read_file(sampler, "proc/stat");
    struct health_core_row cpu = parse_cpu(sampler, procfs_field(text, "cpu "));
    struct health_row row = {now,          0,          cpu.user_ns, cpu.system_ns, cpu.iowait_ns,
                             cpu.steal_ns, cpu.idle_ns};
    row.running = procfs_number(text, "procs_running ");
    row.blocked = procfs_number(text, "procs_blocked ");
    if (sampler->by_core)
        sample_cores(sampler, text, now, writer);

    row.cpu_stall_ns = stall_ns(read_file(sampler, "proc/pressure/cpu"), "some ");
    row.memory_stall_ns = stall_ns(read_file(sampler, "proc/pressure/memory"), "some ");
    text = read_file(sampler, "proc/pressure/io");
    row.io_stall_ns = stall_ns(text, "some ");
    row.io_full_stall_ns = stall_ns(text, "full ");

    text = read_file(sampler, "proc/meminfo");
    row.memory_bytes = procfs_number(text, "MemTotal:");
    row.available_bytes = procfs_number(text, "MemAvailable:");
    row.dirty_bytes = procfs_number(text, "Dirty:");
    row.writeback_bytes = procfs_number(text, "Writeback:");
    row.swapped_bytes =
        increase(procfs_number(text, "SwapFree:"), procfs_number(text, "SwapTotal:"));
    return row;
}

static void sample_node(struct health_sampler *sampler, int64_t now, struct frame_writer *writer)
{
    const struct health_row before = sampler->node;
    struct health_row row = sampler->node = read_node(sampler, now, writer);
    row.ns = (uint64_t)(now - before.time);
    row.user_ns = time_increase(before.user_ns, row.user_ns);
    row.system_ns = time_increase(before.system_ns, row.system_ns);
    row.iowait_ns = time_increase(before.iowait_ns, row.iowait_ns);
    row.steal_ns = time_increase(before.steal_ns, row.steal_ns);
    row.idle_ns = time_increase(before.idle_ns, row.idle_ns);
    row.cpu_stall_ns = increase(before.cpu_stall_ns, row.cpu_stall_ns);
    row.memory_stall_ns = increase(before.memory_stall_ns, row.memory_stall_ns);
    row.io_stall_ns = increase(before.io_stall_ns, row.io_stall_ns);
    row.io_full_stall_ns = increase(before.io_full_stall_ns, row.io_full_stall_ns);
    if (writer)
        frame_writer_add(writer, &health_table, &row);
}

static struct health_device_row device_increase(const struct health_device_row *before,
                                                const struct health_device_row *now)
{
    return (struct health_device_row){now->time,
                                      now->kind,
                                      now->name,
                                      increase(before->read_bytes, now->read_bytes),
                                      increase(before->written_bytes, now->written_bytes),
                                      increase(before->operations, now->operations),
                                      increase(before->errors, now->errors),
                                      increase(before->wait_ns, now->wait_ns),
                                      increase(before->busy_ns, now->busy_ns)};
}

static bool is_idle(const struct health_device_row *row)
{
    return row->read_bytes <= 0 && row->written_bytes <= 0 && row->operations <= 0 &&
           row->errors <= 0 && row->busy_ns <= 0;
}

static void sample_devices(struct health_sampler *sampler, int64_t now, struct frame_writer *writer)
{
    bool written[HEALTH_DEVICE_KINDS] = {false};
    device_reader_read(&sampler->reader);
    VEC_FOR (reading, &sampler->reader.rows) {
        reading->time = now;
        uint32_t at =
            index_add(&sampler->device_index, reading->kind, (uintptr_t)reading->name, NULL);
        VEC_EXTEND(&sampler->devices, at + 1);
        struct health_device_row *before = &sampler->devices.items[at];
        struct health_device_row row = device_increase(before, reading);
        if (writer && before->time == sampler->node.time && !(written[row.kind] && is_idle(&row))) {
            frame_writer_add(writer, &health_device_table, &row);
            written[row.kind] = true;
        }
        *before = *reading;
    }
}

struct health_sampler *health_sampler_create(const char *root, bool by_core, int64_t now)
{
    struct health_sampler *sampler = xcalloc(1, sizeof *sampler);
    sampler->root = sampler->reader.root = root;
    sampler->by_core = by_core;
    sampler->tick_ns = SECOND / sysconf(_SC_CLK_TCK);
    sample_devices(sampler, now, NULL);
    sample_node(sampler, now, NULL);
    return sampler;
}

void health_sampler_sample(struct health_sampler *sampler, int64_t now, struct frame_writer *writer)
{
    if (now <= sampler->node.time)
        return;
    frame_writer_order(writer, &health_table);
    sample_devices(sampler, now, writer);
    sample_node(sampler, now, writer);
}

void health_sampler_read_all(struct health_sampler *sampler)
{
    sampler->reader.readings = 0;
}

bool health_sampler_lacks_lustre(const struct health_sampler *sampler)
{
    return sampler->reader.lacks_lustre;
}

bool health_sampler_saturated(const struct health_sampler *sampler)
{
    return sampler->reader.saturated;
}

void health_sampler_destroy(struct health_sampler *sampler)
{
    if (!sampler)
        return;
    device_reader_clear(&sampler->reader);
    index_clear(&sampler->device_index);
    free(sampler->devices.items);
    free(sampler->cores.items);
    free(sampler->text.data);
    free(sampler);
}
