/* Requests in flight, from the call that makes one to the call that completes it. */
#ifndef SONDE_PROBE_MPI_REQUEST_H
#define SONDE_PROBE_MPI_REQUEST_H

#include "probe/mpi/point.h"
#include "probe/mpi/request_table.h"

/* Keeps the call's `pending` under the handle at `pointer`. */
void request_made(struct call *call, word pointer);
void request_made_persistent(struct call *call, word pointer);

/* Removes the handle at `pointer`, which may be NULL, before the library frees it. */
bool request_take(word pointer, struct pending *pending);
void request_freeing(word pointer);

void requests_started(struct call *call, int count, word requests);

/* Before a wait or test: copies the handles, which the library will overwrite, and makes sure of
 * room for `status_count` statuses. A wait also shows whom it may be waiting for. */
void test_before(struct call *call, int count, word requests, word *statuses, int status_count);
void wait_before(struct call *call, int count, word requests, word *statuses, int status_count);

/* After a wait or test. `flag` is a test's, or 0. */
void completed_all(struct call *call, int count, word flag);
void completed_any(struct call *call, int count, word index, word flag);
void completed_some(struct call *call, int count, word outcount, word indices);

/* After one that failed: forgets the requests that the library has freed all the same. */
void completion_failed(struct call *call, int count, word requests);

PROBE_INLINE void request_keep(struct call *call, word pointer, bool persistent, bool shared)
{
    request_table_lock(shared);
    struct request *slot = request_table_place(library_handle_at(pointer, 0), shared);
    if (LIKELY(slot)) {
        /* Field by field: a wide copy would stall on the narrow stores that were just made. */
        slot->pending.comm = call->pending.comm;
        slot->pending.peer = call->pending.peer;
        slot->pending.kind = call->pending.kind;
        if (!call->quick) {
            slot->pending.sent = call->pending.sent;
            slot->pending.received = call->pending.received;
            slot->pending.function = call->pending.function;
        }
        slot->pending.site = call->site;
        slot->pending.comm_record = call->comm ? call->comm->record : 0;
        slot->pending.state = persistent ? REQUEST_IDLE : REQUEST_ACTIVE;
        slot->pending.state_when_done = persistent ? REQUEST_IDLE : REQUEST_OVER;
        if (shared)
            slot->made = call->ended;
    }
    request_table_unlock(shared);
}

PROBE_INLINE void request_show(struct call *call, const struct pending *pending)
{
    call->comm_record = pending->comm_record;
    if (LIKELY(pending->kind != PENDING_COLLECTIVE))
        call_waits_for(call, pending->peer, pending->kind == PENDING_SEND);
}

PROBE_INLINE bool pending_is_receive(const struct pending *pending)
{
    return pending->kind == PENDING_RECEIVE || pending->kind == PENDING_PARTITIONED_RECEIVE;
}

/* A call's time is shared among the receives that it completed, or else among the sends. */
PROBE_INLINE uint64_t request_share(uint64_t ticks, uint32_t completed, uint32_t receives)
{
    uint32_t sharers = receives ? receives : completed;
    return sharers > 1 ? ticks / sharers : ticks;
}

PROBE_INLINE void request_count(struct call *call, const struct pending *done, const void *status,
                                uint64_t ticks, uint32_t receives)
{
    int64_t bytes = -1;
    if (LIKELY(done->kind == PENDING_RECEIVE)) {
        bytes = message_arrived(call, done->comm, done->peer, status, ticks);
        if (UNLIKELY(done->comm) && done->state_when_done == REQUEST_OVER)
            comm_release(done->comm);
    } else if (done->kind == PENDING_SEND) {
        if (!receives)
            peer_find(call, done->peer, PEER_POINT_TO_POINT)->send_ticks += ticks;
    } else if (done->kind == PENDING_PARTITIONED_RECEIVE) {
        bytes = (int64_t)done->received;
        peer_received(peer_find(call, done->peer, PEER_POINT_TO_POINT), done->received, ticks);
    } else if (done->kind == PENDING_FILE_READ) {
        bytes = status_file_bytes(status);
    }
    if (bytes >= 0) {
        const struct site *site = done->site;
        struct live_site *live = site->live;
        if (LIKELY(site->owner == call->caller) || (live = site_borrow(call->caller, site)))
            site_received(live, (uint64_t)bytes);
    }
}

#endif
