/* Why a job makes no progress. */
#include "analysis/stuck/steps.h"
#include "base/memory.h"

#include <stdlib.h>

const char *stuck_kind_name(enum stuck_kind kind)
{
    static const char *const names[] = {"none",     "deadlock", "abandoned",
                                        "mismatch", "polling",  "stalled"};
    return names[kind];
}

int32_t stuck_peer(const struct stuck *stuck, int32_t rank)
{
    const struct stuck_rank *own = stuck->ranks ? &stuck->ranks[rank] : NULL;
    return own && own->peer_count == 1 && !own->any_peer ? own->peers[0] : PEER_NONE;
}

static void *compute(struct analysis_context *context)
{
    const struct profile *profile = context->profile;
    struct stuck *stuck = xcalloc(1, sizeof *stuck);
    stuck->witness = PEER_NONE;
    if (profile->finished_ranks == profile->measured_ranks)
        return stuck;
    stuck->ranks = xcalloc((size_t)profile->rank_count, sizeof *stuck->ranks);
    stuck_find_waits(profile, stuck);
    if (stuck->waiting)
        stuck_follow_waits(profile, stuck);
    if (stuck->kind != STUCK_NOT)
        stuck_explain(profile, stuck);
    return stuck;
}

static void destroy(void *result)
{
    struct stuck *stuck = result;
    VEC_FOR (collective, &stuck->collectives) {
        free(collective->waiting.items);
        free(collective->absent.items);
    }
    free(stuck->collectives.items);
    free(stuck->ranks);
    free(stuck->cycle.items);
    free(stuck->culprits.items);
    free(stuck->text);
    free(stuck->evidence);
    free(stuck->next_step);
    free(stuck);
}

const struct analysis stuck_analysis = {compute, destroy};
