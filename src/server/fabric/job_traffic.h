/* What a stored job's ranks sent each other in a range of time. */
#ifndef SONDE_SERVER_FABRIC_JOB_TRAFFIC_H
#define SONDE_SERVER_FABRIC_JOB_TRAFFIC_H

#include "fabric/job.h"
#include "server/jobs/job.h"

/* A job's steps are joined into one `struct fabric_job`, each one's ranks after the last one's. */
struct job_traffic {
    bool known;
    bool partial;            /* some of its steps may be missing */
    size_t bytes_read;       /* of frames */
    VEC(size_t) step_starts; /* where each step's rank 0 is */
};

/* Fills the zeroed `flows` and `traffic`. Only the store's failure is one: a recording that cannot
 * be made sense of leaves `known` false. */
int job_traffic_load(struct store *store, const struct job *job, struct span range,
                     struct fabric_job *flows, struct job_traffic *traffic, struct error *err);

/* A rank of `flows` as its own step numbers it. */
int32_t job_traffic_rank(const struct job_traffic *traffic, int32_t rank);

#endif
