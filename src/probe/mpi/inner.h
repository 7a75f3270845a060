/* The messages inside blocking collectives, from Open MPI's monitoring counters: what those gain
 * between the start of a collective and the start of the next call is the collective's. */
#ifndef SONDE_PROBE_MPI_INNER_H
#define SONDE_PROBE_MPI_INNER_H

#include "probe/mpi/call.h"

/* Call it after tool_start. On failure, a gap says why. */
bool inner_start(int ranks);

/* A call is about to be made; NULL for MPI_Finalize. */
void inner_before(const struct function *function);

#endif
