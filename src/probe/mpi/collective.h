/* Collectives: the classes of the wrapper table. Each is counted by communicator, function and
 * root, with the bytes that probe/mpi/payload.h has put in the call. */
#ifndef SONDE_PROBE_MPI_COLLECTIVE_H
#define SONDE_PROBE_MPI_COLLECTIVE_H

#include "probe/mpi/comm.h"

/* Whether the communicator is known, as it is unless memory has run out. */
PROBE_INLINE bool collective_after(struct call *call, word comm)
{
    call->sent = call->received = 0;
    return comm_after(call, comm) != NULL;
}

void collective_barrier(struct call *call, word comm);

/* Inside the timed part of a blocking collective. */
PROBE_INLINE void collective_arrive(struct call *call, word comm)
{
    if (UNLIKELY(call->thread->segment->sync_mode == LIVE_SYNC_BARRIER))
        collective_barrier(call, comm);
}

void collective_done(struct call *call);     /* blocking, with sync time */
void collective_counted(struct call *call);  /* the others, but for persistent ones */
void collective_prepared(struct call *call); /* persistent: counted at each start */
void collective_started(struct call *call, const struct pending *pending, uint64_t ticks);

#endif
