/* Notes how far the other call sites had got when each was first called. That gives the order and
 * rhythm of a program's loop, at no cost to later calls. */
#ifndef SONDE_PROBE_MPI_FIRST_CALL_H
#define SONDE_PROBE_MPI_FIRST_CALL_H

#include "probe/mpi/call.h"

/* Only the first sites of rank 0's first thread are noted. */
void first_call_note(const struct caller *caller, const struct live_site *site);

#endif
