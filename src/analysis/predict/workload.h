/* What a prediction takes from one recorded run. */
#ifndef SONDE_ANALYSIS_PREDICT_WORKLOAD_H
#define SONDE_ANALYSIS_PREDICT_WORKLOAD_H

#include "analysis/predict/messages.h"

/* Seconds are those of the mean rank, between MPI_Init and MPI_Finalize. */
struct workload {
    struct analysis_context *context;
    const char *name;
    struct layout layout;
    struct messages messages;
    double iterations; /* of the time-step loop; 0 if none was found */
    bool bare_count;   /* which may be a multiple of the steps */
    uint32_t marker;   /* the site that they were counted at */
    double in_loop;    /* the loop's share of the time */
    double cpu_wait;   /* the share of its time that the mean rank waited for a CPU; 0 if unknown */

    /* These add up to `elapsed`, which is the longest rank's. */
    double host, kernels, copies, communication;
    double elapsed;

    double imbalance; /* the most computation, less the mean */
    double sync;      /* 0 where it was not measured */
    double nccl;      /* the part of `communication` in NCCL's kernels */
    double launches;
    double staged; /* the part of `copies` that carries messages to and from the host */
};

/* Refuses a run that is incomplete. The profile must outlive it. Clear it even on failure. */
int workload_read(struct workload *workload, const struct profile *profile, struct error *err);
void workload_clear(struct workload *workload);

/* Whether some MPI function keeps step with the shorter loop, and is called as often in both. */
bool workloads_share_steps(const struct workload *a, const struct workload *b);

/* Whether both loops were counted in whole steps, at the same call of the same function. */
bool workloads_count_alike(const struct workload *a, const struct workload *b);

static inline double workload_computation(const struct workload *workload)
{
    return workload->host + workload->kernels + workload->copies;
}

#endif
