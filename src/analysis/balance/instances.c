/* The collective instances of a step, in bounded memory. */
#include "analysis/balance/instances.h"

#include "record/mpi_terms.h"

#include <stdlib.h>
#include <string.h>

/* Ranks that arrive in random order make about ln(ranks) steps; only a steady rise makes more. */
enum {
    MAX_STEPS = 64
};

void instances_init(struct instances *instances, size_t comms, size_t limit)
{
    *instances = (struct instances){.limit = limit};
    VEC_EXTEND(&instances->comms, comms);
}

void instances_clear(struct instances *instances)
{
    VEC_FOR (comm, &instances->comms) {
        VEC_FOR (instance, &comm->list) {
            if (instance->family == FAMILY_PREFIX)
                free(instance->prefix.steps.items);
        }
        index_clear(&comm->index);
        free(comm->list.items);
    }
    free(instances->comms.items);
    *instances = (struct instances){0};
}

struct instance *instances_search(struct instances *instances, uint32_t comm, uint32_t sequence)
{
    struct comm_instances *own = &instances->comms.items[comm];
    if (own->level && instance_level(sequence) < own->level)
        return NULL;
    uint32_t at = index_find(&own->index, 0, sequence);
    return at == INDEX_NONE ? NULL : &own->list.items[own->recent = at];
}

/* Instances are only added, and so only dropped, before any has a staircase. */
static void halve(struct instances *instances, struct comm_instances *comm)
{
    comm->level++;
    index_clear(&comm->index);
    size_t kept = 0;
    VEC_FOR (instance, &comm->list) {
        if (instance_level(instance->sequence) >= comm->level) {
            index_add(&comm->index, 0, instance->sequence, NULL);
            comm->list.items[kept++] = *instance;
        }
    }
    instances->count -= comm->list.count - kept;
    comm->list.count = kept;
}

static void make_room(struct instances *instances)
{
    while (instances->count > instances->limit / 4 * 3) {
        size_t most = 0;
        VEC_FOR (comm, &instances->comms)
            most = comm->list.count > most ? comm->list.count : most;
        VEC_FOR (comm, &instances->comms) {
            if (2 * comm->list.count > most)
                halve(instances, comm);
        }
    }
}

struct instance *instances_add(struct instances *instances, uint32_t comm, uint32_t sequence)
{
    if (instances->count >= instances->limit)
        make_room(instances);
    struct comm_instances *own = &instances->comms.items[comm];
    if (instance_level(sequence) < own->level)
        return NULL;
    own->recent = index_add(&own->index, 0, sequence, NULL);
    instances->count++;
    struct instance *added = VEC_EXTEND(&own->list, own->recent + 1) + own->recent;
    added->sequence = sequence;
    return added;
}

static size_t steps_below(const struct staircase *staircase, int32_t comm_rank)
{
    size_t count = 0;
    while (count < staircase->steps.count && staircase->steps.items[count].comm_rank < comm_rank)
        count++;
    return count;
}

const struct arrival *staircase_below(const struct staircase *staircase, int32_t comm_rank)
{
    size_t count = steps_below(staircase, comm_rank);
    return count ? &staircase->steps.items[count - 1] : NULL;
}

static void drop_smallest_step(struct staircase *staircase)
{
    struct arrival *steps = staircase->steps.items;
    size_t smallest = 1, count = staircase->steps.count--;
    for (size_t i = 2; i + 1 < count; i++) {
        if (steps[i].time - steps[i - 1].time < steps[smallest].time - steps[smallest - 1].time)
            smallest = i;
    }
    memmove(steps + smallest, steps + smallest + 1, (count - smallest - 1) * sizeof *steps);
}

void staircase_add(struct staircase *staircase, struct arrival arrival)
{
    struct arrival *steps = VEC_RESERVE(&staircase->steps, staircase->steps.count + 1);
    size_t at = steps_below(staircase, arrival.comm_rank), after = at;
    if (at && steps[at - 1].time >= arrival.time)
        return;
    while (after < staircase->steps.count && steps[after].time <= arrival.time)
        after++;
    memmove(steps + at + 1, steps + after, (staircase->steps.count - after) * sizeof *steps);
    steps[at] = arrival;
    staircase->steps.count = staircase->steps.count + 1 - (after - at);
    if (staircase->steps.count > MAX_STEPS)
        drop_smallest_step(staircase);
}
