/* Ranks that keep testing for a message that does not come. They are never long in any one call. */
#ifndef SONDE_PROFILE_PROGRESS_H
#define SONDE_PROFILE_PROGRESS_H

#include "profile/profile.h"

/* Since the last interval in which a message, a collective or any other MPI call completed. */
struct rank_polling {
    uint64_t calls;
    double seconds; /* at least; 0 unless the rank was still polling when it was last seen */
    uint32_t site;
};

/* Whatever the profile's options select. */
struct rank_polling profile_polling(const struct profile *profile, int32_t rank);

/* For how long an unfinished rank had completed no call when it was last seen; 0 if it never did.
 */
double profile_quiet_seconds(const struct profile *profile, int32_t rank);

/* MPI_Test, MPI_Iprobe and their like. */
bool call_polls(const char *name);

/* The rank's call in progress that has lasted longest, or NULL. */
static inline const struct rank_activity *call_in_progress(const struct profile_rank *rank)
{
    const struct rank_activity *first = rank->activities.items;
    bool inside = rank->state == RANK_UNFINISHED && rank->activities.count && first->inside;
    return inside && first->site != INDEX_NONE ? first : NULL;
}

#endif
