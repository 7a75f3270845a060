/* What an agent records beside a made-up program's MPI calls. Private to this folder. */
#ifndef SONDE_SYNTHETIC_SYSTEM_H
#define SONDE_SYNTHETIC_SYSTEM_H

#include "synthetic/node.h"

/* A stretch of the run, in seconds from its start. */
struct stretch {
    double from, seconds;
};

/* The node's topology, CPUs and files, and the sampled functions, from symbol `first_function`. */
void system_describe(struct node *node, uint32_t first_function);

/* A rank's sampler, and its reading of the input. */
void system_add_start(struct node *node, int32_t rank);

/* A rank's threads, CPU, memory and samples, of which `mpi_share` are in MPI. */
void system_add_use(struct node *node, int32_t rank, struct stretch stretch, double mpi_share,
                    uint32_t first_function);
void system_add_health(struct node *node, struct stretch stretch);

/* Rank 0's line of the log, and a rank's checkpoint in a file of its own. */
void system_add_log(struct node *node, double seconds);
void system_add_checkpoint(struct node *node, int32_t rank, double seconds);

#endif
