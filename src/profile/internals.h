/* What happened inside the MPI library: its variables, and the messages within its collectives. */
#ifndef SONDE_PROFILE_INTERNALS_H
#define SONDE_PROFILE_INTERNALS_H

#include "profile/profile.h"

/* One rank's readings of a variable: of its whole sum, or of one peer's part. */
struct variable_track {
    int32_t rank, peer;  /* PEER_NONE for the sum */
    double before;       /* the last reading before the selected time, or 0 */
    double latest, peak; /* within it; NaN if there was none */
    float *series;       /* a peer's peak in each bin, or NaN; NULL for the sum */
};

struct profile_variable {
    const char *name, *kind, *description;
    VEC(struct variable_track) tracks; /* by rank, then peer */
    float *series;                     /* the highest sum of any rank in each bin, or NaN */
};

struct inner_pair {
    uint32_t from;
    int32_t to;
    uint64_t messages, bytes;
};

struct inner_call {
    const char *name;
    VEC(struct inner_pair) pairs; /* by `from`, then `to` */
};

/* Variables are not recorded by region, so there are none when one is selected. */
struct profile_internals {
    VEC(struct profile_variable) variables;
    VEC(struct inner_call) calls;
};

const struct profile_internals *profile_internals(const struct profile *profile);

#endif
