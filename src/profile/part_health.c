/* Keeps each node's samples of health, in bounded memory. */
#include "base/memory.h"
#include "profile/health.h"
#include "profile/loader.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_SAMPLES = 4096, /* a node */
    LEAST_SAMPLES = 32,
    MOST_CELLS = 1 << 20, /* nodes times samples */
};

/* A sample whose frame is still being read. */
struct open_sample {
    struct health_row row;
    struct health_device_row devices[HEALTH_DEVICE_KINDS];
};

struct health_part {
    struct profile *profile;
    struct node_health *nodes;
    double *merged_seconds; /* by node: a sample takes in later ones until it is this long */
    VEC(struct open_sample) open;
    struct index device_index, core_index;
    VEC(uint32_t) device_places, core_places; /* in the node's own arrays */
};

extern const struct profile_part part_health;

const struct node_health *profile_health(const struct profile *profile, uint32_t node)
{
    const struct health_part *part = profile_part_state(profile, &part_health);
    return part->nodes[node].samples.count ? &part->nodes[node] : NULL;
}

double health_overlap(const struct health_sample *sample, double from, double to)
{
    return fmax(0, fmin(to, sample->to) - fmax(from, sample->from));
}

double health_mean(const struct node_health *health, enum health_metric metric, double from,
                   double to)
{
    if (!health)
        return NAN;
    const struct health_sample *samples = health->samples.items;
    size_t first = 0;
    for (size_t end = health->samples.count; first < end;) {
        size_t middle = (first + end) / 2;
        if (samples[middle].to <= from)
            first = middle + 1;
        else
            end = middle;
    }
    double sum = 0, seconds = 0;
    for (size_t i = first; i < health->samples.count && samples[i].from < to; i++) {
        if (isnan(samples[i].values[metric]))
            continue;
        sum += samples[i].values[metric] * health_overlap(&samples[i], from, to);
        seconds += health_overlap(&samples[i], from, to);
    }
    return seconds > 0 ? sum / seconds : NAN;
}

static void *create(struct profile *profile)
{
    struct health_part *part = xcalloc(1, sizeof *part);
    part->profile = profile;
    part->nodes = xcalloc(profile->nodes.count, sizeof *part->nodes);
    part->merged_seconds = xcalloc(profile->nodes.count, sizeof *part->merged_seconds);
    for (size_t node = 0; node < profile->nodes.count; node++) {
        part->nodes[node].iowait_seconds = NAN;
        for (int metric = 0; metric < HEALTH_METRICS; metric++)
            part->nodes[node].peaks[metric] = NAN;
    }
    return part;
}

static struct health_sample span_of(const struct scan *scan, const struct health_row *row)
{
    double to = (double)(bounded_time(row->time) - scan->origin) / 1e9;
    return (struct health_sample){to - seconds_of(row->ns), to};
}

static void read_sample(struct health_part *part, const struct scan *scan,
                        const struct health_row *row)
{
    const struct node_health *node = &part->nodes[scan->node];
    struct health_sample span = span_of(scan, row);
    /* Two agents on one node see the same thing. */
    bool repeats = node->samples.count &&
                   (span.from + span.to) / 2 < node->samples.items[node->samples.count - 1].to;
    if (repeats || health_overlap(&span, part->profile->from, part->profile->to) <= 0)
        return;
    struct open_sample sample = {*row};
    for (int kind = 0; kind < HEALTH_DEVICE_KINDS; kind++)
        sample.devices[kind] = HEALTH_NO_DEVICE;
    VEC_PUSH(&part->open, sample);
}

static struct open_sample *find_open(const struct health_part *part, int64_t time)
{
    VEC_FOR (sample, &part->open)
        if (sample->row.time == time)
            return sample;
    return NULL;
}

static void read_device(struct health_part *part, const struct scan *scan,
                        const struct health_device_row *row)
{
    struct open_sample *sample = find_open(part, row->time);
    if (!sample || row->kind >= HEALTH_DEVICE_KINDS)
        return;
    health_device_add(&sample->devices[row->kind], row);

    struct node_health *node = &part->nodes[scan->node];
    struct health_device_row first = HEALTH_NO_DEVICE;
    first.kind = row->kind;
    first.name = names_keep(&part->profile->texts, row->name);
    uint32_t at = index_add(&part->device_index, (uint64_t)scan->node << 32 | row->kind,
                            (uintptr_t)first.name, NULL);
    if (at >= part->device_places.count) {
        VEC_PUSH(&part->device_places, (uint32_t)node->devices.count);
        VEC_PUSH(&node->devices, first);
    }
    struct health_device_row *total = &node->devices.items[part->device_places.items[at]];
    int64_t busy_ns = bounded_time(total->busy_ns) + bounded_time(row->busy_ns);
    health_device_add(total, row);
    total->busy_ns = total->busy_ns < 0 ? -1 : busy_ns;
}

static void read_core(struct health_part *part, const struct scan *scan,
                      const struct health_core_row *row)
{
    if (!find_open(part, row->time))
        return;
    struct node_health *node = &part->nodes[scan->node];
    uint32_t at = index_add(&part->core_index, scan->node, row->core, NULL);
    if (at >= part->core_places.count) {
        VEC_PUSH(&part->core_places, (uint32_t)node->cores.count);
        VEC_PUSH(&node->cores, (struct health_core_row){.core = row->core});
    }
    struct health_core_row *total = &node->cores.items[part->core_places.items[at]];
    total->user_ns = bounded_time(total->user_ns) + bounded_time(row->user_ns);
    total->system_ns = bounded_time(total->system_ns) + bounded_time(row->system_ns);
    total->iowait_ns = bounded_time(total->iowait_ns) + bounded_time(row->iowait_ns);
    total->steal_ns = bounded_time(total->steal_ns) + bounded_time(row->steal_ns);
    total->idle_ns = bounded_time(total->idle_ns) + bounded_time(row->idle_ns);
}

static void read_table(void *state, const struct scan *scan, const struct table *table)
{
    struct table_cursor cursor;
    if (scan_open(&cursor, table, &health_table)) {
        for (const struct health_row *row; (row = scan_next(scan, &cursor));)
            read_sample(state, scan, row);
    } else if (scan_open(&cursor, table, &health_device_table)) {
        for (const struct health_device_row *row; (row = scan_next(scan, &cursor));)
            read_device(state, scan, row);
    } else if (scan_open(&cursor, table, &health_core_table)) {
        for (const struct health_core_row *row; (row = scan_next(scan, &cursor));)
            read_core(state, scan, row);
    }
}

static void merge(struct health_sample *into, const struct health_sample *next)
{
    double weight = (next->to - next->from) / (next->to - next->from + into->to - into->from);
    for (int metric = 0; metric < HEALTH_METRICS; metric++) {
        float *value = &into->values[metric], more = next->values[metric];
        if (!isnan(more))
            *value = isnan(*value) ? more : *value + (float)weight * (more - *value);
    }
    into->to = next->to;
}

static void keep_sample(struct health_part *part, uint32_t id, const struct health_sample *sample)
{
    struct node_health *node = &part->nodes[id];
    struct health_sample *kept = node->samples.items;
    size_t count = node->samples.count;
    if (count && kept[count - 1].to - kept[count - 1].from < part->merged_seconds[id]) {
        merge(&kept[count - 1], sample);
        return;
    }
    double most = fmax(LEAST_SAMPLES, MOST_CELLS / (double)part->profile->nodes.count);
    if (count >= MOST_SAMPLES || (double)count >= most) {
        node->samples.count = (count + 1) / 2;
        for (size_t i = 0; i < count; i++) {
            if (i % 2)
                merge(&kept[i / 2], &kept[i]);
            else
                kept[i / 2] = kept[i];
        }
        part->merged_seconds[id] =
            0.9 * (sample->from - kept[0].from) / (double)node->samples.count;
    }
    VEC_PUSH(&node->samples, *sample);
}

static void frame_end(void *state, const struct scan *scan)
{
    struct health_part *part = state;
    struct node_health *node = &part->nodes[scan->node];
    VEC_FOR (open, &part->open) {
        struct health_sample sample = span_of(scan, &open->row);
        health_values(&open->row, open->devices, sample.values);
        /* The sliver of time after the last whole interval has rates that are mostly noise. */
        bool sliver = node->samples.count && sample.to - sample.from < part->profile->interval / 4;
        for (int metric = 0; metric < HEALTH_METRICS; metric++)
            if (!sliver || isnan(node->peaks[metric]))
                node->peaks[metric] = fmaxf(node->peaks[metric], sample.values[metric]);
        if (open->row.iowait_ns >= 0)
            node->iowait_seconds =
                fmax(0, node->iowait_seconds) + (double)open->row.iowait_ns / 1e9;
        if (sliver)
            merge(&node->samples.items[node->samples.count - 1], &sample);
        else
            keep_sample(part, scan->node, &sample);
    }
    part->open.count = 0;
}

static void destroy(void *state)
{
    struct health_part *part = state;
    for (size_t node = 0; node < part->profile->nodes.count; node++) {
        free(part->nodes[node].samples.items);
        free(part->nodes[node].devices.items);
        free(part->nodes[node].cores.items);
    }
    free(part->nodes);
    free(part->merged_seconds);
    free(part->open.items);
    free(part->device_places.items);
    free(part->core_places.items);
    index_clear(&part->device_index);
    index_clear(&part->core_index);
    free(part);
}

const struct profile_part part_health = {create, read_table, frame_end, NULL, destroy};
