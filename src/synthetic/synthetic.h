/* Writes a made-up run through the real frame writer. Its ranks form a periodic 3-D grid, and one
 * of them computes for longer, so the rest wait for it. There are two programs.
 *
 * The solver is for tests, as its every figure is known. Each iteration computes, trades faces with
 * six neighbours (region "solve/halo") and calls MPI_Allreduce; rank 0 then decides on the next
 * time step and broadcasts it.
 *
 * The molecular dynamics is for benchmarks. It has the tables, the numbers of rows and the noise of
 * a recording of LAMMPS, and each rank also writes checkpoints. */
#ifndef SONDE_SYNTHETIC_SYNTHETIC_H
#define SONDE_SYNTHETIC_SYNTHETIC_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

/* Shares of an iteration, and the fixed sizes. The late rank computes for what is left. */
#define SYNTHETIC_HALO_SHARE 0.05
#define SYNTHETIC_DECIDE_SHARE 0.048
#define SYNTHETIC_TRANSFER_SHARE 0.001 /* of each of the two collectives */
#define SYNTHETIC_INIT_SECONDS 0.25
#define SYNTHETIC_FINALIZE_SECONDS 0.05
#define SYNTHETIC_FACE_BYTES 32768
#define SYNTHETIC_START INT64_C(1700000000000000000)

enum {
    SYNTHETIC_TURNS = -1 /* as `late_rank`: each rank in turn */
};

struct synthetic {
    int32_t ranks, per_node;
    int32_t seconds;  /* between MPI_Init and MPI_Finalize; a frame for each */
    int32_t rate;     /* iterations a second */
    double imbalance; /* the share of an iteration that the others wait for the late rank */
    int32_t late_rank;
    double clock_offset, clock_drift; /* node n is ahead by n times these, in s and s a second */
    double jitter; /* the share by which the others' waits vary; 0 for round figures */
    bool killed;   /* the run stops with the ranks in MPI_Allreduce, but for the last one */
    bool dynamics; /* in place of the solver */
};

/* Makes the folder if need be, and overwrites nothing. */
int synthetic_write(const struct synthetic *run, const char *folder, struct error *err);

#endif
