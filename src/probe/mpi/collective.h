/* Collectives: the classes of the wrapper table. Each is counted by communicator, function and
 * root, with the bytes that probe/mpi/payload.h has put in the call. */
#ifndef SONDE_PROBE_MPI_COLLECTIVE_H
#define SONDE_PROBE_MPI_COLLECTIVE_H

#include "probe/mpi/comm.h"
#include "probe/mpi/instance.h"

/* Whether the communicator is known, as it is unless memory has run out. */
PROBE_INLINE bool collective_after(struct call *call, word comm)
{
    call->sent = call->received = 0;
    return comm_after(call, comm) != NULL;
}

/* Inside the timed part of a blocking collective. */
PROBE_INLINE void collective_arrive(struct call *call, word comm)
{
    if (call->quick || LIKELY(call->thread->segment->sync_mode != LIVE_SYNC_BARRIER) ||
        call->function == FUNCTION_Barrier || library_handle(comm) == library.abi.comm_null)
        return;
    library.Barrier(comm);
    call_read_end(call);
    call->site->live->barrier_ticks += call_ticks(call);
}

/* NULL when there is no room even to fold it. */
struct live_collective *collective_record(struct caller *caller, uint32_t region, uint32_t comm,
                                          int32_t root, uint32_t function);

/* The histogram has a call's bytes sent, or those received where it sends none. */
PROBE_INLINE void collective_add(struct call *call, struct live_collective *live, uint64_t sent,
                                 uint64_t received, uint64_t ticks)
{
    struct live_site *site = call->site->live;
    site->bytes_sent += sent;
    site->bytes_received += received;
    site->sizes[size_bucket(sent ? sent : received)]++;
    if (UNLIKELY(!live))
        return;
    live->bytes_sent += sent;
    live->bytes_received += received;
    live->ticks += ticks;
    live->count++;
}

PROBE_INLINE struct live_collective *collective_add_call(struct call *call)
{
    struct site *site = call->site;
    uint32_t comm = call->comm->record;
    int32_t root = call->pending.peer;
    struct live_collective *live = site->collective;
    if (call->quick)
        ASSUME(live && live->comm);
    else if (!live || live->comm != comm || live->root != root || live->region != call->region)
        live = site->collective =
            collective_record(call->caller, call->region, comm, root, call->function);
    collective_add(call, live, call->sent, call->received, call_ticks(call));
    return live;
}

PROBE_INLINE void collective_done_inline(struct call *call)
{
    struct comm *comm = call->comm;
    const struct live_collective *live = collective_add_call(call);
    uint32_t sequence = comm->collectives++;
    uint32_t mode = call->thread->segment->sync_mode;
    if (LIKELY(mode == LIVE_SYNC_CLOCK && comm->agreed && !comm->inter && live && live->comm))
        instance_offer(call, live, sequence);
    else if (mode == LIVE_SYNC_BARRIER && call->function == FUNCTION_Barrier)
        call->site->live->barrier_ticks += call_ticks(call);
}

void collective_done(struct call *call);     /* blocking, with sync time */
void collective_counted(struct call *call);  /* the others, but for persistent ones */
void collective_prepared(struct call *call); /* persistent: counted at each start */
void collective_started(struct call *call, const struct pending *pending, uint64_t ticks);

#endif
