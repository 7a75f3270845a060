/* Point-to-point calls: the classes of the wrapper table. The common ones are inline. */
#ifndef SONDE_PROBE_MPI_POINT_H
#define SONDE_PROBE_MPI_POINT_H

#include "probe/mpi/comm.h"
#include "probe/mpi/datatype.h"
#include "probe/mpi/peer.h"

/* A quick call has its peers already. */
PROBE_INLINE void send_before(struct call *call, word comm, int dest)
{
    comm_before(call, comm);
    if (!call->quick)
        call->destination = comm_world_rank(call->comm, dest);
    call_waits_for(call, call->destination, true);
}

PROBE_INLINE void receive_before(struct call *call, word comm, int source)
{
    comm_before(call, comm);
    if (!call->quick)
        call->source = comm_world_rank(call->comm, source);
    call_waits_for(call, call->source, false);
}

PROBE_INLINE void exchange_before(struct call *call, word comm, int dest, int source)
{
    receive_before(call, comm, source);
    if (!call->quick)
        call->destination = comm_world_rank(call->comm, dest);
    if (call->destination != call->source)
        call_waits_for(call, call->destination, true);
}

/* Describes the send in the call's `pending`, and counts nothing. */
PROBE_INLINE void send_prepared(struct call *call, word comm, int dest, int64_t count, word type)
{
    if (UNLIKELY(!call->comm))
        call->destination = comm_world_rank(comm_after(call, comm), dest);
    if (UNLIKELY(call->destination == PEER_NONE))
        return;
    call->pending.kind = PENDING_SEND;
    call->pending.peer = call->destination;
    call->pending.sent = datatype_bytes(call, count, type);
}

PROBE_INLINE void send_count(struct call *call, const struct pending *send, uint64_t ticks)
{
    site_sent(call->site->live, send->sent);
    peer_sent(peer_find(call, send->peer, PEER_POINT_TO_POINT), send->sent, ticks);
}

PROBE_INLINE void send_after(struct call *call, word comm, int dest, int64_t count, word type)
{
    send_prepared(call, comm, dest, count, type);
    if (call->pending.kind == PENDING_SEND)
        send_count(call, &call->pending, call_ticks(call));
}

/* Counts a message for its sender, and returns its bytes; -1 if there was none. */
PROBE_INLINE int64_t message_arrived(struct call *call, struct comm *comm, int32_t source,
                                     const void *status, uint64_t ticks)
{
    if (UNLIKELY(source == PEER_NONE))
        return -1;
    int64_t bytes = status_bytes(status);
    if (UNLIKELY(bytes < 0))
        return -1;
    if (UNLIKELY(source == PEER_ANY)) {
        source = comm_world_rank(comm, status_field(status, library.abi.source_offset));
        if (source == PEER_NONE || source == PEER_ANY)
            return -1;
    }
    peer_received(peer_find(call, source, PEER_POINT_TO_POINT), (uint64_t)bytes, ticks);
    return bytes;
}

PROBE_INLINE void source_after(struct call *call, word comm, int source)
{
    if (UNLIKELY(!call->comm))
        call->source = comm_world_rank(comm_after(call, comm), source);
}

PROBE_INLINE void receive_done(struct call *call)
{
    int64_t bytes =
        message_arrived(call, call->comm, call->source, call->statuses, call_ticks(call));
    if (bytes >= 0)
        site_received(call->site->live, (uint64_t)bytes);
}

PROBE_INLINE void receive_prepared(struct call *call)
{
    call->pending.kind = call->source == PEER_NONE ? PENDING_OTHER : PENDING_RECEIVE;
    call->pending.peer = call->source;
    if (UNLIKELY(call->source == PEER_ANY))
        call->pending.comm = comm_hold(call->comm);
}

/* The sending half of a Sendrecv. The call's time goes to its source, when it has one. */
PROBE_INLINE void exchange_sent(struct call *call, word comm, int dest, int source, int64_t count,
                                word type)
{
    if (UNLIKELY(!call->comm)) {
        source_after(call, comm, source);
        call->destination = comm_world_rank(call->comm, dest);
    }
    send_prepared(call, comm, dest, count, type);
    if (call->pending.kind == PENDING_SEND)
        send_count(call, &call->pending, call->source == PEER_NONE ? call_ticks(call) : 0);
}

/* The size histogram has one entry a call, which is the size sent. */
PROBE_INLINE void exchange_received(struct call *call)
{
    int64_t bytes =
        message_arrived(call, call->comm, call->source, call->statuses, call_ticks(call));
    if (bytes >= 0)
        call->site->live->bytes_received += (uint64_t)bytes;
}

void partitioned_receive_prepared(struct call *call, int64_t count, word type);

/* The receiving half of an Isendrecv. */
void exchange_started(struct call *call, int64_t count, word type);

/* `flag` is 0 for a blocking probe. `message` is 0 unless the probe is a matching one. */
void probe_after(struct call *call, word flag, word message);
void matched_receive_before(struct call *call, word message);

#endif
