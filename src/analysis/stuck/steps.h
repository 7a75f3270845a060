/* The steps of the stuck analysis, in order. */
#ifndef SONDE_ANALYSIS_STUCK_STEPS_H
#define SONDE_ANALYSIS_STUCK_STEPS_H

#include "analysis/stuck/stuck.h"
#include "profile/progress.h"

/* Fills in `ranks`, `waiting` and `collectives`. */
void stuck_find_waits(const struct profile *profile, struct stuck *stuck);

/* Follows those waits, and fills in `kind`, `seconds`, `cycle`, `culprits` and `witness`. */
void stuck_follow_waits(const struct profile *profile, struct stuck *stuck);

/* Fills in the sentences. */
void stuck_explain(const struct profile *profile, struct stuck *stuck);

static inline bool is_waiting(const struct stuck_rank *rank)
{
    return rank->state == STATE_BLOCKED || rank->state == STATE_POLLING;
}

#endif
