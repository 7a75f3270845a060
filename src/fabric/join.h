/* Puts jobs' traffic on links by following the forwarding tables. The result is an estimate. */
#ifndef SONDE_FABRIC_JOIN_H
#define SONDE_FABRIC_JOIN_H

#include "fabric/job.h"
#include "fabric/usage.h"

/* What weakens the estimate for a job. Flags. */
enum fabric_caveat {
    CAVEAT_ADAPTIVE = 1 << 0,       /* a switch on its routes routes adaptively */
    CAVEAT_MAYBE_ADAPTIVE = 1 << 1, /* one is of a generation that can */
    CAVEAT_RAILS = 1 << 2,          /* a host has several; traffic is spread evenly over them */
    CAVEAT_SEVERAL_LIDS = 1 << 3,   /* LMC above 0: only the base LID's route is followed */
    CAVEAT_COLLECTIVES = 1 << 4,
    CAVEAT_UNKNOWN_HOSTS = 1 << 5,
    CAVEAT_NO_ROUTE = 1 << 6,
    CAVEAT_OMITTED = 1 << 7,
    CAVEAT_END = 1 << 8,
};

/* For one flag: as in "several-rails", and a sentence. */
const char *fabric_caveat_code(enum fabric_caveat caveat);
const char *fabric_caveat_text(enum fabric_caveat caveat);

/* One job's traffic out of one port. Here and below, a rate is bytes a second. */
struct fabric_share {
    uint32_t job, port;
    double rate;
};

struct fabric_job_links {
    VEC(struct fabric_share) shares; /* heaviest first */
    double routed_rate;              /* between hosts, and on links */
    double local_rate;               /* within hosts */
    double unrouted_rate;            /* to or from an unknown host, or with no route */
    unsigned caveats;
};

struct fabric_join {
    const struct fabric_job *jobs; /* the caller's, which must outlive the join */
    size_t job_count;
    struct fabric_job_links *links; /* by job */

    /* The jobs on port P are shares[first[P]] to shares[first[P + 1] - 1], heaviest first. */
    uint32_t *first;
    struct fabric_share *shares;
};

/* Never NULL. */
struct fabric_join *fabric_join_create(const struct fabric *fabric, const struct fabric_job *jobs,
                                       size_t job_count);
void fabric_join_destroy(struct fabric_join *join);

/* What all the jobs send out of a port. */
double fabric_join_rate(const struct fabric_join *join, uint32_t port);

/* The job to name when a port is congested: the one that sends most. INDEX_NONE if none does. */
uint32_t fabric_join_cause(const struct fabric_join *join, uint32_t port);

/* The share of a `measured` rate, from 0 to 1, that no job explains. NaN unless it is above 0. */
double fabric_join_unexplained(const struct fabric_join *join, uint32_t port, double measured);

struct fabric_pair {
    int32_t from, to; /* ranks */
    double rate;
};

/* Fills `pairs` with up to `most` of the job's pairs of ranks whose traffic leaves by `port`,
 * heaviest first. Returns how many there are in all; an exchange's are left out past 2^22. */
size_t fabric_join_pairs(const struct fabric *fabric, const struct fabric_job *job, uint32_t port,
                         struct fabric_pair *pairs, size_t most);

#endif
