/* Keeping single collectives, so that their times can be compared across ranks afterwards.
 *
 * All are kept up to a rate, after a first burst. Above it, the thread's level rises until what it
 * keeps fits the rate, and falls again when the calls slow down. A site that is called seldom is
 * always kept, so that a busy neighbour cannot starve it. The level never depends on the instance's
 * own duration, so weighting by it gives unbiased sums. */
#ifndef SONDE_PROBE_MPI_INSTANCE_H
#define SONDE_PROBE_MPI_INSTANCE_H

#include "probe/mpi/call.h"

struct instance_keeper {
    struct live_instances *ring; /* NULL if there was no room */
    uint64_t spent_until;        /* when the budget that has been used will have been earned */
    uint64_t cost;               /* of one instance, in ticks */
    uint64_t burst, seldom;      /* in ticks */
    unsigned level_shift;        /* each 2^this ticks of debt is one level */
    uint32_t rate;               /* the agent's word, as last seen */
};

enum {
    INSTANCE_FIRST_CALLS = 64, /* of a site, always kept */
    INSTANCE_TOP_LEVEL = 24,
};

PROBE_SLOW struct instance_keeper *instance_keeper_create(struct caller *caller);
void instance_keep(struct instance_keeper *keeper, const struct live_instance *instance);

PROBE_INLINE void instance_offer(struct call *call, const struct live_collective *collective,
                                 uint32_t sequence)
{
    struct instance_keeper *keeper = call->caller->instances;
    if (UNLIKELY(!keeper) && !(keeper = instance_keeper_create(call->caller)))
        return;
    struct site *site = call->site;
    uint64_t pause = call->began - site->last_began;
    site->last_began = call->began;
    int64_t debt = (int64_t)(keeper->spent_until - call->began - keeper->burst);
    unsigned level = 0;
    if (debt > 0 && pause < keeper->seldom && site->live->count >= INSTANCE_FIRST_CALLS) {
        uint64_t owed = 1 + ((uint64_t)debt >> keeper->level_shift);
        level = owed < INSTANCE_TOP_LEVEL ? (unsigned)owed : INSTANCE_TOP_LEVEL;
        if (LIKELY(instance_level(sequence) < level))
            return;
    }
    instance_keep(keeper, &(struct live_instance){call->began, call->ended, sequence, site->record,
                                                  segment_offset(collective), level});
}

#endif
