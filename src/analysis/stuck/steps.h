/* The steps of the stuck analysis, in order. */
#ifndef SONDE_ANALYSIS_STUCK_STEPS_H
#define SONDE_ANALYSIS_STUCK_STEPS_H

#include "analysis/stuck/stuck.h"

/* Fills in `ranks`, `waiting` and `collectives`. */
void stuck_find_waits(const struct profile *profile, struct stuck *stuck);

/* Follows those waits, and fills in `kind`, `seconds`, `cycle`, `culprits` and `witness`. */
void stuck_follow_waits(const struct profile *profile, struct stuck *stuck);

/* Fills in the sentences. */
void stuck_explain(const struct profile *profile, struct stuck *stuck);

/* The rank's call in progress that has lasted longest, or NULL. */
static inline const struct rank_activity *call_in_progress(const struct profile_rank *rank)
{
    const struct rank_activity *first = rank->activities.items;
    bool inside = rank->state == RANK_UNFINISHED && rank->activities.count && first->inside;
    return inside && first->site != INDEX_NONE ? first : NULL;
}

static inline bool is_waiting(const struct stuck_rank *rank)
{
    return rank->state == STATE_BLOCKED || rank->state == STATE_POLLING;
}

#endif
