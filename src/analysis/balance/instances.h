/* The collective instances of a step, by communicator and sequence number, in bounded memory.
 *
 * When there are too many, the fullest communicators drop half of theirs, just as a probe would. */
#ifndef SONDE_ANALYSIS_BALANCE_INSTANCES_H
#define SONDE_ANALYSIS_BALANCE_INSTANCES_H

#include "base/index.h"

/* When a rank entered an instance: nanoseconds after the step's start. */
struct arrival {
    double time;
    int32_t rank, comm_rank;
};

/* The ranks that arrived later than every lower rank, ascending. */
struct staircase {
    VEC(struct arrival) steps;
};

/* A site at which an instance has been seen, and whether its late rank was counted there. */
struct instance_site {
    uint32_t site_plus_one;
    uint32_t late_plus_one;
};

struct instance {
    uint32_t sequence;
    uint32_t members; /* that kept it */
    uint32_t level;   /* the highest among them */
    uint32_t family;  /* 0 if the members disagree */

    /* The rank that is waited for: the root, or the last to come. Its time is on its own clock
     * for FAMILY_FROM_ROOT, and on clock 0 for the other rooted kinds. */
    struct arrival awaited;
    double clock_error; /* the largest among the members */
    struct instance_site sites[2];

    union {
        struct {
            double shortest;
            double last_start, first_end; /* on `anchor`, the lowest clock so far */
            uint32_t anchor;
        } all;
        struct {
            double began, ns, error;
            int32_t rank;
            uint32_t site_plus_one; /* 0 unless the root's call is selected */
        } root;
        struct staircase prefix;
    };
};

struct comm_instances {
    struct index index;
    VEC(struct instance) list;
    size_t recent;
    uint32_t level; /* the lowest that is kept */
};

struct instances {
    VEC(struct comm_instances) comms;
    size_t count, limit;
};

void instances_init(struct instances *instances, size_t comms, size_t limit);
void instances_clear(struct instances *instances);

/* NULL if it is not kept. Valid until the next instances_add. */
struct instance *instances_search(struct instances *instances, uint32_t comm, uint32_t sequence);

/* A zeroed one in place of one that was not found; NULL if it is not to be kept. */
struct instance *instances_add(struct instances *instances, uint32_t comm, uint32_t sequence);

/* instances_search, quicker because every rank lists its instances in the same order. */
static inline struct instance *instances_find(struct instances *instances, uint32_t comm,
                                              uint32_t sequence)
{
    struct comm_instances *own = &instances->comms.items[comm];
    size_t next = own->recent + 1;
    if (next < own->list.count && own->list.items[next].sequence == sequence)
        return &own->list.items[own->recent = next];
    return instances_search(instances, comm, sequence);
}

void staircase_add(struct staircase *staircase, struct arrival arrival);

/* The last to arrive among the ranks below `comm_rank`, or NULL if there is none. */
const struct arrival *staircase_below(const struct staircase *staircase, int32_t comm_rank);

#endif
