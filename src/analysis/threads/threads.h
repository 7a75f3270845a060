/* How evenly each rank's threads work, and how the busy threads fit the CPUs they may use. */
#ifndef SONDE_ANALYSIS_THREADS_THREADS_H
#define SONDE_ANALYSIS_THREADS_THREADS_H

#include "analysis/analysis.h"
#include "analysis/balance/spread.h"

/* The threads of one rank that share its work out. Spinning is not work. */
struct thread_team {
    int32_t rank;
    struct spread work; /* CPU seconds; its "ranks" are positions among the rank's threads */
    struct imbalance imbalance;
    double spin;       /* summed over them */
    double balanced;   /* what the busiest would take with even shares, on the CPUs that it has */
    uint32_t function; /* the symbol in which the busiest most exceeds the mean, or INDEX_NONE */
};

/* Busy threads that outnumber the CPUs to which they are confined. */
struct crowd {
    const char *cpus; /* as in "0-3" */
    int32_t cpu_count, threads;
    VEC(int32_t) ranks; /* ascending */
    double waited;      /* for a CPU, by the mean thread; NaN if not measured */
    double lost;        /* as much of that as the crowding explains */
    double saving;      /* as much of `lost` as their waiting for each other's sleep leaves */
};

/* A thread is busy if it ran, or was ready to, for a quarter of its rank's elapsed time. */
struct node_threads {
    int32_t cpus, cores; /* that the job may use; 0 if not measured */
    int32_t busy_threads;
    int32_t bound_cores; /* in the union of the threads' bindings */
    int32_t idle_cores;  /* of those, beyond one for each busy thread and each rank */
    bool reserved;       /* those cores were given to this job, and do not merely exist */
    double longest_work; /* the most CPU seconds of any thread outside MPI */
    struct crowd crowd;  /* the costliest; no threads if there is none */
};

struct threads {
    VEC(struct thread_team) teams;  /* of two threads or more; the most imbalance first */
    VEC(struct node_threads) nodes; /* as profile.nodes; empty if threads were not timed */
    double saving;                  /* of wall time, were every team even */
    double most_lost;               /* of wall time, to all crowds together */
    struct names texts;             /* private */
};

const struct threads *threads_of(struct analysis_context *context);

/* The two halves of that. */
void threads_find_teams(const struct profile *profile, struct threads *threads);
void threads_fit_nodes(const struct profile *profile, struct threads *threads);

#endif
