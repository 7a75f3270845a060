/* The start and end of MPI in a process, under the world model or with sessions. */
#ifndef SONDE_PROBE_MPI_STARTUP_H
#define SONDE_PROBE_MPI_STARTUP_H

#include "probe/mpi/call.h"

/* False, after one line, with an unknown library; and in a child forked once MPI was in use. */
bool startup_may_record(void);

/* The classes of the wrapper table. */
void init_before(struct call *call);
void init_after(struct call *call);
void session_after(struct call *call, word session);
void finalize_before(struct call *call);
void finalize_after(struct call *call);

#endif
