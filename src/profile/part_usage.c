/* Each rank's use of CPU and memory. */
#include "base/measured.h"
#include "base/memory.h"
#include "profile/loader.h"
#include "profile/series.h"

#include <math.h>
#include <stdlib.h>

struct usage {
    struct profile *profile;
    int64_t *last_row; /* by process: the time of the frame */
};

static void *create(struct profile *profile)
{
    struct usage *usage = xcalloc(1, sizeof *usage);
    usage->profile = profile;
    usage->last_row = xcalloc(profile->loader->processes.count, sizeof *usage->last_row);
    return usage;
}

static void raise_level(int64_t *level, int64_t value)
{
    if (value > *level)
        *level = value;
}

static void add_counts(struct profile_rank *rank, const struct usage_row *row)
{
    measured_add(&rank->user_seconds, measured_value(row->user_ns) / 1e9);
    measured_add(&rank->system_seconds, measured_value(row->system_ns) / 1e9);
    measured_add(&rank->run_queue_seconds, measured_value(row->run_queue_ns) / 1e9);
    if (row->involuntary_switches >= 0)
        rank->involuntary_switches =
            bounded_time(rank->involuntary_switches) + bounded_time(row->involuntary_switches);
}

static void add_to_series(struct rank_bin *bins, struct series_walk walk, double cpu,
                          int64_t resident_bytes)
{
    while (series_next(&walk)) {
        struct rank_bin *bin = &bins[walk.bin];
        if (!isnan(cpu))
            bin->cpu = (isnan(bin->cpu) ? 0 : bin->cpu) + (float)(walk.share * cpu);
        if (resident_bytes >= 0 && !(bin->resident_bytes >= (float)resident_bytes))
            bin->resident_bytes = (float)resident_bytes;
    }
}

static void read_usage(struct usage *usage, const struct scan *scan, const struct usage_row *row)
{
    const struct process *process = scan_process(scan, row->process);
    if (!process)
        return;
    struct profile *profile = usage->profile;
    int64_t *last_row = &usage->last_row[process - profile->loader->processes.items];
    int64_t since = *last_row;
    *last_row = scan->time;
    if (!scan->in_range)
        return;

    struct profile_rank *rank = &profile->ranks[process->rank];
    double cpu = NAN;
    if (!profile->options.region) {
        add_counts(rank, row);
        measured_add(&cpu, measured_value(row->user_ns) / 1e9);
        measured_add(&cpu, measured_value(row->system_ns) / 1e9);
    }
    /* The kernel's peak goes back to the process's start, and so to before a later range. */
    if (profile->options.from == 0)
        raise_level(&rank->peak_resident_bytes, row->peak_resident_bytes);
    raise_level(&rank->peak_resident_bytes, row->resident_bytes);
    raise_level(&rank->virtual_bytes, row->virtual_bytes);
    if (row->threads > rank->threads)
        rank->threads = row->threads;
    add_to_series(rank->series, series_walk(scan, since, process_span(profile->loader, process)),
                  cpu, row->resident_bytes);
}

static void read_table(void *state, const struct scan *scan, const struct table *table)
{
    struct table_cursor cursor;
    if (!scan_open(&cursor, table, &usage_table))
        return;
    for (const struct usage_row *row; (row = table_next(&cursor));)
        read_usage(state, scan, row);
}

static void finish(void *state)
{
    struct profile *profile = ((struct usage *)state)->profile;
    if (profile->options.region)
        profile_add_gap(profile, "cpu", "CPU use is not recorded by region");
}

static void destroy(void *state)
{
    struct usage *usage = state;
    free(usage->last_row);
    free(usage);
}

const struct profile_part part_usage = {create, read_table, NULL, finish, destroy};
