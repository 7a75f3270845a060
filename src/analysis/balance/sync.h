/* Sync time: the part of a blocking collective spent waiting for other ranks to arrive. */
#ifndef SONDE_ANALYSIS_BALANCE_SYNC_H
#define SONDE_ANALYSIS_BALANCE_SYNC_H

#include "analysis/analysis.h"
#include "analysis/balance/spread.h"

/* A rank that others waited for. Both figures are scaled up where instances were sampled. */
struct sync_late_rank {
    int32_t rank;
    double times;   /* that it arrived last */
    double seconds; /* that the others waited then, summed over them */
};

/* The sync time of a site, of a call, or of the whole step. */
struct sync_row {
    bool measured;
    const char *why; /* when not measured; NULL for what has no sync time, such as a send */
    bool estimated;  /* from some of the instances */
    bool partial;    /* some members or sites were not measured, so the true wait may be longer */
    struct spread seconds;
    struct imbalance imbalance; /* imbalance_of_sync */
    double error_seconds;       /* the most that the clocks' error can move seconds.mean */
    uint64_t calls, matched;    /* over all ranks: completed, and compared with the other ranks' */

    /* Sites only. */
    double instances;                /* what the late ranks' `times` are out of */
    VEC(struct sync_late_rank) late; /* costliest first */
};

/* A node's clock less that of the first node, midway through the step. NaN if unknown. */
struct sync_clock {
    double offset_seconds, error_seconds;
    double drift; /* seconds a second */
};

struct sync_event {
    uint32_t site;
    double began, seconds; /* `began` counts from the step's start */
};

enum {
    SYNC_MAX_EVENTS = 1 << 16,
    SYNC_MAX_INSTANCES = 1 << 20, /* held at once; past that, a sample of them is */
};

struct sync {
    const char *method;            /* "instances", "barrier" or "off" */
    struct sync_row total;         /* of the measured sites */
    VEC(struct sync_row) calls;    /* as profile.calls */
    VEC(struct sync_row) sites;    /* as profile.sites */
    VEC(struct sync_clock) clocks; /* as profile.nodes */
    double *rank_seconds; /* by world rank, over the measured sites; NaN if there is none */
    double *use_seconds;  /* see sync_rank_site */

    /* The first blocking collectives that one rank kept, in order. */
    int32_t events_rank;
    VEC(struct sync_event) events;
    size_t unbroken_events; /* how many of them came before the rank began to sample */

    struct error failure; /* private */
};

extern const struct analysis sync_analysis; /* gives struct sync */

/* The same, with another limit than SYNC_MAX_INSTANCES. */
struct sync *sync_compute(const struct profile *profile, size_t instance_limit);
void sync_destroy(struct sync *sync);

/* The sync time within one of `rank`'s own sites, or NaN. */
static inline double sync_rank_site(const struct sync *sync, const struct profile_rank *rank,
                                    const struct rank_site *use)
{
    return sync->use_seconds[rank->first_site_use + (size_t)(use - rank->sites.items)];
}

#endif
