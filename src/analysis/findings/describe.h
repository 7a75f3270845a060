/* Names for the parts of a profile, so that findings and tables call each by the same words.
 * The caller frees each result. They hold users' text as it is: making it safe comes later. */
#ifndef SONDE_ANALYSIS_FINDINGS_DESCRIBE_H
#define SONDE_ANALYSIS_FINDINGS_DESCRIBE_H

#include "profile/profile.h"

/* "solve (heat.c:42)", "solve (libheat.so+0x1a2b)" or "heat+0x1a2b". Takes INDEX_NONE. */
char *describe_symbol(const struct profile *profile, uint32_t symbol);

/* "MPI_Allreduce in solve (heat.c:42)" */
char *describe_site(const struct profile *profile, uint32_t site);

/* "rank 3", or "rank 3 on node07" where the step has several nodes. */
char *describe_rank(const struct profile *profile, int32_t rank);

/* Its own name, or else as in "#3 (MPI_Comm_split)". Takes INDEX_NONE. */
char *describe_comm(const struct profile *profile, uint32_t comm);

/* Ascending ranks as in "0-3,8". After `most` ranges, the rest read " and 120 more". */
char *describe_ranks(const int32_t *ranks, size_t count, size_t most);

/* Whether the step has calls to report on: one without them has no efficiency or MPI time. */
static inline bool profile_communicates(const struct profile *profile)
{
    if (profile->step && profile->step->kind == STEP_MPI)
        return profile->measured_ranks > 0;
    return profile->site_uses > 0;
}

#endif
