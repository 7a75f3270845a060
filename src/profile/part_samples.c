/* Each thread's function samples, CPU time and binding. */
#include "base/measured.h"
#include "base/memory.h"
#include "profile/loader.h"
#include "profile/samples.h"
#include "profile/tally.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct thread_place {
    int32_t rank;
    uint32_t at;
    struct tally tally;
};

struct samples {
    struct profile_samples result;
    struct profile *profile;
    struct index index;              /* by rank and thread */
    VEC(struct thread_place) places; /* as `index` numbers them */
    size_t recent;
    struct index cpus; /* by node and CPU */
};

extern const struct profile_part part_samples;

const struct profile_samples *profile_samples(const struct profile *profile)
{
    const struct samples *samples = profile_part_state(profile, &part_samples);
    return samples ? &samples->result : NULL;
}

static void *create(struct profile *profile)
{
    struct samples *samples = xcalloc(1, sizeof *samples);
    samples->profile = profile;
    samples->result.ranks = xcalloc((size_t)profile->rank_count, sizeof(struct rank_samples));
    samples->result.nodes = xcalloc(profile->nodes.count, sizeof(struct node_cpus));
    return samples;
}

static struct thread_place *place_of(struct samples *samples, const struct process *process,
                                     uint32_t id)
{
    int32_t rank = process->rank;
    /* A thread's rows come together, and the threads in much the same order in every frame. */
    for (size_t at = samples->recent; at < samples->places.count && at < samples->recent + 2;
         at++) {
        const struct index_key *key = &samples->index.keys.items[at];
        if (key->high == (uint64_t)rank && key->low == id)
            return &samples->places.items[samples->recent = at];
    }
    bool added;
    size_t number = samples->recent = index_add(&samples->index, (uint64_t)rank, id, &added);
    if (added) {
        struct rank_samples *own = &samples->result.ranks[rank];
        VEC_PUSH(&samples->places, (struct thread_place){rank, (uint32_t)own->threads.count});
        VEC_PUSH(&own->threads, (struct profile_thread){
                                    .id = id,
                                    .process = process->row.pid,
                                    .cpus = "",
                                    .running = NAN,
                                    .run_queue = NAN,
                                });
    }
    return &samples->places.items[number];
}

static struct profile_thread *thread_at(struct samples *samples, const struct thread_place *place)
{
    return &samples->result.ranks[place->rank].threads.items[place->at];
}

static void read_sampler(struct samples *samples, const struct scan *scan,
                         const struct sampler_row *row)
{
    int32_t rank = scan_rank(scan, row->process);
    if (rank == PEER_NONE)
        return;
    struct profile_samples *result = &samples->result;
    result->ranks[rank].sampled = true;
    result->period = fmax(result->period, seconds_of(row->period_ns));
    if (!result->method || strcmp(row->method, "perf") != 0)
        result->method = loader_keep(samples->profile->loader, row->method);
}

static void read_sample(struct samples *samples, const struct scan *scan,
                        const struct sample_row *row)
{
    int32_t rank = scan_selected_rank(scan, row->process, row->region);
    if (rank == PEER_NONE || row->kind >= SAMPLE_KINDS)
        return;
    uint32_t symbol = row->kind == SAMPLE_USER ? scan_symbol(scan, row->symbol) : 0;
    if (symbol == INDEX_NONE)
        return;
    struct thread_place *place = place_of(samples, scan_process(scan, row->process), row->thread);
    struct profile_thread *thread = thread_at(samples, place);
    thread->sampled_ns[row->kind] += row->ns;
    if (row->kind != SAMPLE_USER)
        return;
    struct thread_function *function = TALLY_ROW(&thread->functions, &place->tally, symbol,
                                                 (int32_t)scan_symbol(scan, row->caller));
    function->count += row->count;
    function->ns += row->ns;
}

static void read_thread(struct samples *samples, const struct scan *scan,
                        const struct thread_row *row)
{
    int32_t rank = scan_rank(scan, row->process);
    if (rank == PEER_NONE || !scan->in_range)
        return;
    struct profile_thread *thread =
        thread_at(samples, place_of(samples, scan_process(scan, row->process), row->thread));
    if (*row->cpus && strcmp(row->cpus, thread->cpus) != 0)
        thread->cpus = loader_keep(samples->profile->loader, row->cpus);
    if (samples->profile->options.region)
        return;
    samples->result.timed |= row->running_ns >= 0;
    measured_add(&thread->running, measured_value(row->running_ns) / 1e9);
    measured_add(&thread->run_queue, measured_value(row->run_queue_ns) / 1e9);
}

static void read_cpu(struct samples *samples, const struct scan *scan, const struct cpu_row *row)
{
    bool added = false;
    if (row->cpu > SAMPLES_HIGHEST_CPU || row->core > SAMPLES_HIGHEST_CPU)
        scan_reject(scan);
    else
        index_add(&samples->cpus, scan->node, row->cpu, &added);
    if (added)
        VEC_PUSH(&samples->result.nodes[scan->node].list, *row);
}

static void read_table(void *state, const struct scan *scan, const struct table *table)
{
    struct table_cursor cursor;
    const void *row;
    if (scan_open(&cursor, table, &sample_table)) {
        while (scan->in_range && (row = scan_next(scan, &cursor)))
            read_sample(state, scan, row);
    } else if (scan_open(&cursor, table, &thread_table)) {
        while ((row = scan_next(scan, &cursor)))
            read_thread(state, scan, row);
    } else if (scan_open(&cursor, table, &sampler_table)) {
        while ((row = scan_next(scan, &cursor)))
            read_sampler(state, scan, row);
    } else if (scan_open(&cursor, table, &cpu_table)) {
        while ((row = scan_next(scan, &cursor)))
            read_cpu(state, scan, row);
    }
}

static void finish(void *state)
{
    struct samples *samples = state;
    VEC_FOR (place, &samples->places) {
        struct profile_thread *thread = thread_at(samples, place);
        if (thread->functions.count)
            TALLY_FINISH(&thread->functions, &place->tally);
    }
}

static void destroy(void *state)
{
    struct samples *samples = state;
    VEC_FOR (place, &samples->places)
        free(thread_at(samples, place)->functions.items);
    for (int32_t rank = 0; rank < samples->profile->rank_count; rank++)
        free(samples->result.ranks[rank].threads.items);
    for (size_t node = 0; node < samples->profile->nodes.count; node++)
        free(samples->result.nodes[node].list.items);
    free(samples->result.ranks);
    free(samples->result.nodes);
    free(samples->places.items);
    index_clear(&samples->index);
    index_clear(&samples->cpus);
    free(samples);
}

const struct profile_part part_samples = {create, read_table, NULL, finish, destroy};
