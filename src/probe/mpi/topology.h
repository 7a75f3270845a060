/* A communicator's topology: its Cartesian shape, and the neighbours of this rank. */
#ifndef SONDE_PROBE_MPI_TOPOLOGY_H
#define SONDE_PROBE_MPI_TOPOLOGY_H

#include "probe/mpi/library.h"
#include "record/live_mpi.h"

/* In the order of a neighbourhood collective's blocks. Some may be MPI_PROC_NULL. */
struct neighbours {
    int source_count, destination_count;
    int *sources, *destinations;
    size_t bytes;
    int ranks[];
};

/* Fills in the shape, if the intracommunicator is Cartesian. */
void topology_describe(word comm, struct live_comm *live);

/* NULL without a topology, or without memory. */
struct neighbours *neighbours_create(word comm);
void neighbours_destroy(struct neighbours *neighbours);

#endif
