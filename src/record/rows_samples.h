/* The tables of function samples and threads, under the conventions of record/rows.h. */
#ifndef SONDE_RECORD_ROWS_SAMPLES_H
#define SONDE_RECORD_ROWS_SAMPLES_H

#include "record/table.h"

enum sample_kind {
    SAMPLE_USER = 0,
    SAMPLE_MPI = 1,     /* in the MPI library, or in what it calls */
    SAMPLE_SPIN = 2,    /* likewise for the OpenMP runtime */
    SAMPLE_PROBE = 3,   /* in Sonde's own code */
    SAMPLE_STARTUP = 4, /* during MPI_Init or MPI_Finalize */
    SAMPLE_KINDS,
};

/* Says that a process is being sampled, so that having no samples means having used no CPU. */
struct sampler_row {
    uint32_t process;
    const char *method; /* "perf" or "timer" */
    uint64_t period_ns;
};

struct sample_row {
    uint32_t process;
    uint32_t thread; /* the kernel's id */
    uint32_t region;
    uint32_t kind;   /* enum sample_kind */
    uint32_t symbol; /* the function's start, for SAMPLE_USER */
    uint32_t caller; /* for a function of the system's libraries, the one that called into them */
    uint64_t count;
    uint64_t ns; /* of CPU time that they stand for */
};

/* A thread that has run since its row before. -1 is "not measured". */
struct thread_row {
    uint32_t process;
    uint32_t thread; /* the kernel's id */
    int64_t running_ns, run_queue_ns;
    const char *cpus; /* where it may run, as in "0-3,8" */
};

/* An online CPU of the node. */
struct cpu_row {
    uint32_t cpu;
    uint32_t core;    /* the lowest CPU of its physical core */
    uint32_t allowed; /* 1 if the job's cpuset has it */
};

/* A site's first call is the row with no `other`. The rows just before it give the calls completed
 * at other sites since the first call before that. */
struct first_call_row {
    uint32_t process, site, other;
    uint64_t calls;
    int64_t time;
};

extern const struct table_kind sampler_table, sample_table, thread_table, cpu_table,
    first_call_table;

#endif
