/* How rank 0's calls began: the whole run's, whatever the options select. */
#ifndef SONDE_PROFILE_FIRST_CALLS_H
#define SONDE_PROFILE_FIRST_CALLS_H

#include "profile/profile.h"

/* With `calls`, that many more were completed at `site`. With none, it was first called. */
struct first_call {
    uint32_t site;
    uint64_t calls;
    double time; /* seconds from the step's start */
};

struct first_calls {
    VEC(struct first_call) list; /* in order; empty if they were not recorded */
};

const struct first_calls *profile_first_calls(const struct profile *profile);

#endif
