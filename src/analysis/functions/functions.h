/* Self time in the program's own functions, from samples.
 *
 * Seconds are CPU time in user space, summed over a rank's threads. So they measure work, and do
 * not grow when a rank waits for a core or sleeps. */
#ifndef SONDE_ANALYSIS_FUNCTIONS_FUNCTIONS_H
#define SONDE_ANALYSIS_FUNCTIONS_FUNCTIONS_H

#include "analysis/analysis.h"
#include "analysis/balance/spread.h"

struct function_time {
    const char *name; /* demangled; "module+0x1a40" where `note` says why it has no name */
    const char *module, *file, *note;
    uint32_t line;
    const char *caller;    /* for a function of libc and its like: who called it most; or NULL */
    struct spread seconds; /* over the sampled ranks, those that never ran it too */
    struct imbalance imbalance;
    uint64_t samples;
    double error; /* one standard deviation of seconds.max, from sampling */
};

struct rank_function {
    uint32_t function; /* a position in functions.list */
    double seconds;
};

/* Where one rank's threads spent their CPU time. */
struct rank_functions {
    bool sampled; /* if not, the rest is zero */
    double user;  /* the sum of `list` */
    double mpi;   /* inside MPI calls, and in the library's own threads */
    double spin;  /* waiting in the OpenMP runtime */
    double probe; /* in Sonde's own code */
    double width; /* how many threads did the work, at least 1: `user` over the busiest's */
    VEC(struct rank_function) list; /* by `function` */
};

struct functions {
    VEC(struct function_time) list; /* the greatest mean first */
    struct rank_functions *ranks;   /* by world rank */
    int32_t rank_count, sampled_ranks;
    struct spread user, mpi, spin, probe;

    /* What samples do not see, over the ranks where it is known. None is known within a region. */
    struct spread kernel;    /* with the timer, that is part of the functions instead */
    struct spread missed;    /* in user space: mostly before sampling began, and in brief threads */
    struct spread run_queue; /* ready to run, and waiting for a CPU */
    struct spread blocked;   /* the main thread's: asleep, or waiting for a device or a lock */

    double period;      /* seconds that a sample stands for, at most */
    const char *method; /* "perf" or "timer" */
    struct names names; /* private */
};

/* NULL if nothing was sampled. */
const struct functions *functions_of(struct analysis_context *context);

/* A rank's seconds in list.items[function]; NaN if the rank was not sampled. */
double functions_rank_seconds(const struct functions *functions, int32_t rank, uint32_t function);

/* The function in which `rank` most exceeds the ranks' mean, or NULL if none does by more than
 * sampling could explain. `excess` (optional) gets by how many seconds. */
const struct function_time *functions_behind_rank(const struct functions *functions, int32_t rank,
                                                  double *excess);

#endif
