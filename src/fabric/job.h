/* A job's traffic, as the join to the fabric needs it. */
#ifndef SONDE_FABRIC_JOB_H
#define SONDE_FABRIC_JOB_H

#include "base/names.h"

struct comm_graph;
struct profile;

struct fabric_flow {
    int32_t from, to; /* ranks */
    double bytes;
};

/* Every member sends `bytes` to every other. */
struct fabric_exchange {
    VEC(int32_t) members;
    double bytes;
};

/* Fill a zeroed one by hand, or with fabric_job_from_profile. Everything in it is its own. */
struct fabric_job {
    char *name;
    double seconds; /* in which the bytes were sent; above 0 */
    struct names hosts;
    VEC(uint32_t) rank_hosts; /* by rank: a number in `hosts`, or INDEX_NONE */
    VEC(struct fabric_flow) flows;
    VEC(struct fabric_exchange) exchanges;
    bool modelled;        /* some of it is collectives, laid out as a usual algorithm would */
    double omitted_bytes; /* sent, but to no known rank */
};

/* The traffic of a profile, which may be loaded for a range of time only. */
void fabric_job_from_profile(struct fabric_job *job, const char *name,
                             const struct profile *profile);

/* Adds a graph's pairs and collectives to the flows and exchanges. */
void fabric_job_add_graph(struct fabric_job *job, const struct comm_graph *graph);
void fabric_job_clear(struct fabric_job *job);

#endif
