/* Sorts a run's processes into steps and ranks, and chooses the step to load. */
#include "base/limits.h"
#include "base/memory.h"
#include "profile/loader.h"
#include "record/live.h"

#include <stdlib.h>

/* The shell around the launches is listed if it used this much CPU, in seconds and as a share of
 * the longest step. */
#define NOTICEABLE_SECONDS 0.5
#define NOTICEABLE_SHARE 0.02

#define SEVERAL (INDEX_NONE - 1)

struct sorter {
    struct profile_loader *loader;
    struct index steps;  /* by world, and kind with generation */
    uint32_t *mpi_below; /* by process: its one MPI descendant, SEVERAL or INDEX_NONE */
};

struct span process_span(const struct profile_loader *loader, const struct process *process)
{
    const struct process_row *row = &process->row;
    int64_t end = row->exited  ? row->exited
                  : row->ended ? row->ended
                               : loader->streams.items[process->stream].last_time;
    if (end < row->finalize_ended)
        end = row->finalize_ended;
    return (struct span){row->started, end > row->started ? end : row->started};
}

static bool has_sane_rank(const struct process_row *row)
{
    return row->rank >= 0 && row->rank < LIMIT_RANKS && row->ranks <= LIMIT_RANKS &&
           (row->ranks <= 0 || row->rank < row->ranks);
}

static uint64_t kind_key(enum step_kind kind, uint32_t generation)
{
    return (uint64_t)kind << 32 | generation;
}

static uint32_t step_for(struct sorter *sorter, enum step_kind kind, uint64_t world,
                         uint32_t generation)
{
    bool added;
    uint32_t step = index_add(&sorter->steps, world, kind_key(kind, generation), &added);
    if (added)
        VEC_PUSH(&sorter->loader->steps, (struct profile_step){.kind = kind, .world = world});
    return step;
}

static void place(struct process *process, uint32_t step, int32_t rank)
{
    process->step = step;
    process->step_rank = rank;
}

static int compare_by_rank(const void *left, const void *right)
{
    const struct process_row *a = &(*(struct process *const *)left)->row;
    const struct process_row *b = &(*(struct process *const *)right)->row;
    if (a->world != b->world)
        return COMPARE(a->world, b->world);
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->started, b->started);
}

static int compare_by_id(const void *left, const void *right)
{
    const struct process *a = *(struct process *const *)left, *b = *(struct process *const *)right;
    return a->stream != b->stream ? COMPARE(a->stream, b->stream)
                                  : COMPARE(a->row.process, b->row.process);
}

static void mark_ancestors(struct sorter *sorter, const struct process *process)
{
    const struct process *all = sorter->loader->processes.items;
    for (uint32_t at = process->parent; at != INDEX_NONE && sorter->mpi_below[at] != SEVERAL;
         at = all[at].parent)
        sorter->mpi_below[at] =
            sorter->mpi_below[at] == INDEX_NONE ? (uint32_t)(process - all) : SEVERAL;
}

/* A script under a launcher may run several MPI programs in turn. They share a world, so a rank's
 * second MPI process is of the world's second generation, which is a step of its own. */
static void place_mpi_processes(struct sorter *sorter)
{
    VEC(struct process *) found = {0};
    VEC_FOR (process, &sorter->loader->processes) {
        const struct process_row *row = &process->row;
        if (row->identity == LIVE_MPI && !row->forked && has_sane_rank(row))
            VEC_PUSH(&found, process);
    }
    vec_sort(found.items, found.count, sizeof(struct process *), compare_by_rank);
    uint32_t generation = 0;
    for (size_t i = 0; i < found.count; i++) {
        struct process *process = found.items[i];
        const struct process_row *row = &process->row, *last = i ? &found.items[i - 1]->row : NULL;
        generation =
            last && last->world == row->world && last->rank == row->rank ? generation + 1 : 0;
        place(process, step_for(sorter, STEP_MPI, row->world, generation), row->rank);
        process->calls_mpi = true;
        mark_ancestors(sorter, process);
    }
    free(found.items);
}

static bool wraps(const struct process_row *outer, const struct process_row *inner)
{
    return outer->rank == inner->rank &&
           (outer->world == inner->world || outer->ranks == inner->ranks);
}

/* The process whose step and rank this one shares, if any. Ancestors are placed already. */
static const struct process *find_relative(const struct sorter *sorter,
                                           const struct process *process, bool has_mpi_step)
{
    const struct process *all = sorter->loader->processes.items;
    const struct process_row *row = &process->row;
    uint32_t below = sorter->mpi_below[process - all];
    if (row->identity != LIVE_ALONE && below < SEVERAL && wraps(row, &all[below].row))
        return &all[below];
    if (process->parent == INDEX_NONE)
        return NULL;
    const struct process *parent = &all[process->parent];
    bool same_rank = parent->row.world == row->world && parent->row.rank == row->rank;
    bool inherits =
        row->identity == LIVE_ALONE || same_rank || (parent->calls_mpi && !has_mpi_step);
    return inherits ? parent : NULL;
}

static void place_other(struct sorter *sorter, struct process *process)
{
    struct profile_loader *loader = sorter->loader;
    const struct process_row *row = &process->row;
    bool launched = row->identity != LIVE_ALONE;
    if (launched && !has_sane_rank(row)) {
        loader->streams.items[process->stream].rejected++;
        return;
    }
    uint32_t mpi_step = index_find(&sorter->steps, row->world, kind_key(STEP_MPI, 0));
    const struct process *relative = find_relative(sorter, process, mpi_step != INDEX_NONE);
    bool is_shell =
        row->ranks <= 1 && sorter->mpi_below[process - loader->processes.items] != INDEX_NONE;
    if (relative)
        place(process, relative->step, relative->step_rank);
    else if (launched && mpi_step != INDEX_NONE)
        place(process, mpi_step, row->rank);
    else if (launched && !is_shell)
        place(process, step_for(sorter, STEP_LAUNCHED, row->world, 0), row->rank);
    else
        place(process, step_for(sorter, STEP_PLAIN, 0, 0), 0);
}

/* A step's size is what most of its processes say, so that one corrupt row cannot set it. */
static void size_steps(struct profile_loader *loader)
{
    int32_t *votes = xcalloc(loader->steps.count, sizeof *votes);
    VEC_FOR (process, &loader->processes) {
        if (process->step == INDEX_NONE || process->row.identity == LIVE_ALONE)
            continue;
        struct profile_step *step = &loader->steps.items[process->step];
        if (step->kind == STEP_PLAIN || (step->kind == STEP_MPI && !process->calls_mpi))
            continue;
        if (!votes[process->step])
            step->ranks = process->row.ranks;
        votes[process->step] += step->ranks == process->row.ranks ? 1 : -1;
    }
    for (size_t i = 0; i < loader->steps.count; i++)
        votes[i] = loader->steps.items[i].ranks;
    VEC_FOR (process, &loader->processes) {
        if (process->step == INDEX_NONE)
            continue;
        struct profile_step *step = &loader->steps.items[process->step];
        if (process->step_rank < step->ranks)
            continue;
        if (votes[process->step] <= 0) {
            step->ranks = process->step_rank + 1;
        } else {
            process->step = INDEX_NONE;
            loader->streams.items[process->stream].rejected++;
        }
    }
    free(votes);
}

void steps_assign(struct profile_loader *loader)
{
    size_t count = loader->processes.count;
    struct sorter sorter = {loader, .mpi_below = xcalloc(count, sizeof(uint32_t))};
    struct process **order = xcalloc(count, sizeof(struct process *));
    for (size_t i = 0; i < count; i++) {
        struct process *process = order[i] = &loader->processes.items[i];
        const struct id_map *ids = &loader->streams.items[process->stream].processes;
        /* Ids are defined before their use, which also rules out a cycle. */
        bool is_earlier = process->row.parent < process->row.process;
        process->parent = is_earlier ? id_map_get(ids, process->row.parent) : INDEX_NONE;
        sorter.mpi_below[i] = INDEX_NONE;
    }
    place_mpi_processes(&sorter);
    vec_sort(order, count, sizeof(struct process *), compare_by_id);
    for (size_t i = 0; i < count; i++) {
        if (!order[i]->calls_mpi)
            place_other(&sorter, order[i]);
    }
    size_steps(loader);
    free(order);
    free(sorter.mpi_below);
    index_clear(&sorter.steps);
}

/* Names each step after its lowest rank, and times it. Returns the plain step's CPU seconds. */
static double describe_steps(struct profile_loader *loader)
{
    const struct process **namers = xcalloc(loader->steps.count, sizeof(struct process *));
    double plain_cpu = 0;
    VEC_FOR (process, &loader->processes) {
        if (process->step == INDEX_NONE)
            continue;
        struct profile_step *step = &loader->steps.items[process->step];
        if (step->kind == STEP_PLAIN)
            plain_cpu += process->cpu_seconds;
        const struct process **namer = &namers[process->step];
        if (step->kind == STEP_MPI && !process->calls_mpi)
            continue;
        if (!*namer || process->step_rank < (*namer)->step_rank) {
            *namer = process;
            step->executable = process->row.executable;
            step->command = process->row.command;
        }
        if (!step->started || process->row.started < step->started)
            step->started = process->row.started;
        /* Without MPI a rank may be a chain of images, all on one clock. */
        struct span span = process_span(loader, process);
        if (step->kind != STEP_MPI && process->step_rank == (*namer)->step_rank)
            span.from = (*namer)->row.started;
        if (seconds_of(span_length(span)) > step->seconds)
            step->seconds = seconds_of(span_length(span));
    }
    free(namers);
    return plain_cpu;
}

static int compare_steps(const void *left, const void *right)
{
    const struct profile_step *a = left, *b = right;
    if ((a->kind == STEP_PLAIN) != (b->kind == STEP_PLAIN))
        return a->kind == STEP_PLAIN ? 1 : -1;
    return a->started != b->started ? COMPARE(a->started, b->started) : COMPARE(a->world, b->world);
}

/* Until the list is numbered, a step's `number` is its position in loader.steps. */
static void list_steps(struct profile_loader *loader)
{
    double plain_cpu = describe_steps(loader), longest = -1;
    VEC_FOR (step, &loader->steps) {
        if (step->command && step->kind != STEP_PLAIN && step->seconds > longest)
            longest = step->seconds;
    }
    bool lists_plain =
        longest < 0 || (plain_cpu >= NOTICEABLE_SECONDS && plain_cpu >= NOTICEABLE_SHARE * longest);
    struct profile *profile = loader->profile;
    VEC_FOR (step, &loader->steps) {
        step->number = (uint32_t)(step - loader->steps.items);
        if (step->command && (step->kind != STEP_PLAIN || lists_plain))
            VEC_PUSH(&profile->steps, *step);
    }
    vec_sort(profile->steps.items, profile->steps.count, sizeof(struct profile_step),
             compare_steps);
}

int steps_choose(struct profile_loader *loader, struct error *err)
{
    struct profile *profile = loader->profile;
    list_steps(loader);
    uint32_t wanted = profile->options.step;
    if (wanted > profile->steps.count)
        return error_set(err, "%s has no step %u: it has %zu", profile->name, wanted,
                         profile->steps.count);
    uint32_t number = 0;
    VEC_FOR (step, &profile->steps) {
        bool is_longest =
            !profile->step || (step->kind != STEP_PLAIN && step->seconds > profile->step->seconds);
        if (++number == wanted || (!wanted && is_longest)) {
            profile->step = step;
            loader->step = step->number;
        }
        step->number = number;
    }
    return 0;
}
