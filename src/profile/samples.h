/* What each thread of each rank did: its function samples, its CPU time and its binding. */
#ifndef SONDE_PROFILE_SAMPLES_H
#define SONDE_PROFILE_SAMPLES_H

#include "profile/profile.h"
#include "record/rows_samples.h"

enum {
    SAMPLES_HIGHEST_CPU = 65535
};

struct thread_function {
    uint32_t symbol;
    int32_t caller; /* a symbol, or -1 */
    uint64_t count, ns;
};

struct profile_thread {
    uint32_t id;                           /* the kernel's */
    int32_t process;                       /* its pid */
    const char *cpus;                      /* as last seen; "" if unknown */
    double running, run_queue;             /* NaN where not measured, as within a region */
    uint64_t sampled_ns[SAMPLE_KINDS];     /* CPU time */
    VEC(struct thread_function) functions; /* its SAMPLE_USER time, by symbol and caller */
};

struct rank_samples {
    bool sampled;
    VEC(struct profile_thread) threads; /* of all its processes, in order of appearing */
};

struct node_cpus {
    VEC(struct cpu_row) list; /* as recorded; empty if they were not */
};

struct profile_samples {
    struct rank_samples *ranks; /* by world rank */
    struct node_cpus *nodes;    /* as profile.nodes */
    const char *method;         /* NULL if nothing was sampled; "timer" if any rank used that */
    double period;              /* the longest */
    bool timed;                 /* some thread's `running` is known */
};

const struct profile_samples *profile_samples(const struct profile *profile);

#endif
