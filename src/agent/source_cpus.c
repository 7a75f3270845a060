/* Which CPUs share a core, and which the job may use. */
#include "agent/procfs.h"
#include "agent/source.h"
#include "base/memory.h"
#include "base/ranges.h"
#include "record/rows_samples.h"

#include <stdlib.h>
#include <string.h>

enum {
    HIGHEST_CPU = 65535,
    TEXT_BYTES = 16384,
};

struct cpus {
    struct recording *recording;
    bool written;
};

static range_set parse_list(const char *text)
{
    range_set set = {0};
    char *list = text ? xstrndup(text, strspn(text, "0123456789,-")) : NULL;
    if (list)
        ranges_parse(list, HIGHEST_CPU, &set, NULL);
    free(list);
    return set;
}

static void write_cpu(struct recording *recording, uint32_t cpu, const range_set *allowed)
{
    char text[64];
    struct cpu_row row = {cpu, cpu, !allowed->count || ranges_contain(allowed, cpu)};
    if (procfs_read(text, sizeof text, recording->root,
                    "sys/devices/system/cpu/cpu%u/topology/thread_siblings_list", cpu))
        row.core = (uint32_t)strtoul(text, NULL, 10);
    recording_add(recording, &cpu_table, &row);
}

/* The agent has no binding, so its own CPUs are those of the job's cpuset. */
static void write_once(void *state)
{
    struct cpus *cpus = state;
    if (cpus->written)
        return;
    cpus->written = true;
    const char *root = cpus->recording->root;
    char text[TEXT_BYTES];
    range_set online = parse_list(
        procfs_read(text, sizeof text, root, "sys/devices/system/cpu/online") ? text : NULL);
    range_set allowed = parse_list(procfs_read(text, sizeof text, root, "proc/self/status")
                                       ? procfs_field(text, "Cpus_allowed_list:")
                                       : NULL);
    VEC_FOR (range, &online) {
        for (uint32_t cpu = range->first; cpu <= range->last; cpu++)
            write_cpu(cpus->recording, cpu, &allowed);
    }
    free(online.items);
    free(allowed.items);
}

static void *create(struct recording *recording)
{
    struct cpus *cpus = xcalloc(1, sizeof *cpus);
    cpus->recording = recording;
    return cpus;
}

static void *attach(void *state, struct process *process, void *before)
{
    (void)process;
    (void)before;
    return state;
}

const struct source source_cpus = {
    .create = create,
    .destroy = free,
    .attach = attach,
    .drain = write_once,
};
