/* Each rank's use of CPU and memory. */
#include "profile/loader.h"
#include "profile/series.h"

#include <math.h>

static void add_seconds(double *sum, int64_t ns)
{
    if (ns >= 0)
        *sum = (isnan(*sum) ? 0 : *sum) + seconds_of((uint64_t)ns);
}

static void raise_level(int64_t *level, int64_t value)
{
    if (value > *level)
        *level = value;
}

static void add_counts(struct profile_rank *rank, const struct usage_row *row)
{
    add_seconds(&rank->user_seconds, row->user_ns);
    add_seconds(&rank->system_seconds, row->system_ns);
    add_seconds(&rank->run_queue_seconds, row->run_queue_ns);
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

static void read_usage(struct profile *profile, const struct scan *scan,
                       const struct usage_row *row)
{
    const struct process *process = scan_process(scan, row->process);
    if (!process)
        return;
    struct profile_rank *rank = &profile->ranks[process->rank];
    double cpu = NAN;
    if (!profile->options.region) {
        add_counts(rank, row);
        add_seconds(&cpu, row->user_ns);
        add_seconds(&cpu, row->system_ns);
    }
    /* The kernel's peak goes back to the process's start, and so to before a later range. */
    if (profile->options.from == 0)
        raise_level(&rank->peak_resident_bytes, row->peak_resident_bytes);
    raise_level(&rank->peak_resident_bytes, row->resident_bytes);
    raise_level(&rank->virtual_bytes, row->virtual_bytes);
    if (row->threads > rank->threads)
        rank->threads = row->threads;
    add_to_series(rank->series, series_walk(scan, process_span(profile->loader, process)), cpu,
                  row->resident_bytes);
}

static void read_table(void *state, const struct scan *scan, const struct table *table)
{
    struct table_cursor cursor;
    if (!scan->in_range || !scan_open(&cursor, table, &usage_table))
        return;
    for (const struct usage_row *row; (row = table_next(&cursor));)
        read_usage(state, scan, row);
}

static void finish(void *state)
{
    struct profile *profile = state;
    if (profile->options.region)
        profile_add_gap(profile, "cpu", "CPU use is not recorded by region");
}

const struct profile_part part_usage = {.table = read_table, .finish = finish};
