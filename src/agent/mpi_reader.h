/* What the parts of the MPI source share. */
#ifndef SONDE_AGENT_MPI_READER_H
#define SONDE_AGENT_MPI_READER_H

#include "agent/process.h"
#include "record/live_mpi.h"

/* The stream's call sites. A zeroed one is empty. */
struct mpi_sites {
    struct names calls;
    struct index ids; /* by call, family and symbol */
};

struct mpi_reader {
    struct process *process;
    struct mpi_sites *sites;
};

struct ring_shadow {
    struct live_instances *live;
    uint64_t read;
};

/* The site id for a reference to a live_site, or 0. `region` (optional) gets its region's id. */
uint32_t mpi_site(const struct mpi_reader *reader, uint32_t reference, uint32_t *region);

/* The id of the communicator that a reference names, or 0. */
uint64_t mpi_comm(const struct mpi_reader *reader, uint32_t reference);

/* A world rank or a PEER_ value, whatever the segment says. */
int32_t mpi_peer(const struct mpi_reader *reader, int32_t peer);

void mpi_write_instances(const struct mpi_reader *reader, struct ring_shadow *ring);
void mpi_write_activity(const struct mpi_reader *reader, const struct record *caller);

#endif
