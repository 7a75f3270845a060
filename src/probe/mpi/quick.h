/* The quick body of the commonest wrappers: when it may be entered, and the steps that differ.
 *
 * Each test changes nothing that lasts, so that the general body can take over. That body leaves
 * the notes that let the site's next call be quick. */
#ifndef SONDE_PROBE_MPI_QUICK_H
#define SONDE_PROBE_MPI_QUICK_H

#include "probe/mpi/collective.h"
#include "probe/mpi/request.h"

enum {
    QUICK_REQUESTS = 32
};

/* A wait's or test's entries in the table, which stay where they are until a request is made. */
struct quick_requests {
    struct pending *pendings[QUICK_REQUESTS];
    _Alignas(8) char statuses[QUICK_REQUESTS * ABI_LARGEST_STATUS];
};

PROBE_INLINE bool quick_enter(struct call *call, enum function_id function, const void *next,
                              const void *return_address, const void *frame)
{
    return LIKELY(next) && LIKELY(probe_clock == TICKS_COUNTER) &&
           call_enter(call, function, true, return_address, frame);
}

PROBE_INLINE bool quick_comm(const struct call *call, word comm)
{
    return handle_note_holds(&call->site->comm, library_handle(comm), comm_epoch + HANDLE_COMM);
}

/* With a count of 0, the type need not be valid, and any size will do. */
PROBE_INLINE bool quick_type(const struct call *call, int count, word type)
{
    return handle_note_holds(&call->site->type, library_handle(type), datatype_epoch) || count == 0;
}

/* The rest follow quick_comm. */

PROBE_INLINE bool quick_destination(struct call *call, int dest)
{
    call->destination = comm_known_rank(call->site->comm.comm, dest);
    return LIKELY(call->destination >= 0);
}

PROBE_INLINE bool quick_source(struct call *call, int source)
{
    call->source = comm_known_rank(call->site->comm.comm, source);
    return LIKELY(call->source >= 0);
}

/* For one without a root. A record that has a communicator is not folded, and so has the site's
 * region. */
PROBE_INLINE bool quick_collective(const struct call *call)
{
    const struct live_collective *live = call->site->collective;
    return LIKELY(live) && LIKELY(live->comm == call->site->comm.comm->record) &&
           LIKELY(live->comm) && LIKELY(call->thread->segment->sync_mode != LIVE_SYNC_BARRIER);
}

PROBE_INLINE bool quick_alone(void)
{
    return LIKELY(!library.concurrent);
}

PROBE_INLINE bool quick_requests(int count, word requests)
{
    return quick_alone() && LIKELY((unsigned)count - 1 < QUICK_REQUESTS) && LIKELY(requests);
}

/* These stand in for the steps whose names they end with. */

PROBE_INLINE void quick_collective_done(struct call *call)
{
    collective_done_inline(call);
}

PROBE_INLINE void quick_request_made(struct call *call, word pointer)
{
    request_keep(call, pointer, false, false);
}

PROBE_INLINE void quick_gather(struct call *call, int count, word requests, word *statuses,
                               bool waits)
{
    ASSUME(count > 0);
    if (*statuses == library.abi.status_ignore)
        *statuses = (word)call->listed->statuses;
    call->statuses = (void *)*statuses;
    for (int i = 0; i < count; i++) {
        word handle = library_handle_at(requests, (size_t)i);
        struct pending *pending = &request_table_find(handle, UINT64_MAX, false)->pending;
        call->listed->pendings[i] = pending;
        if (waits && LIKELY(pending->state == REQUEST_ACTIVE))
            request_show(call, pending);
    }
}

PROBE_INLINE void quick_test_before(struct call *call, int count, word requests, word *statuses,
                                    int status_count)
{
    (void)status_count;
    quick_gather(call, count, requests, statuses, false);
}

PROBE_INLINE void quick_wait_before(struct call *call, int count, word requests, word *statuses,
                                    int status_count)
{
    (void)status_count;
    quick_gather(call, count, requests, statuses, true);
}

/* Sends that were complete at once share one entry, which counts once. */
PROBE_INLINE void quick_completed_all(struct call *call, int count, word flag)
{
    if (flag && !*(const int *)flag)
        return;
    struct pending **pendings = call->listed->pendings;
    uint32_t taken = 0, receives = 0;
    for (int i = 0; i < count; i++) {
        struct pending *pending = pendings[i];
        if (UNLIKELY(pending->state != REQUEST_ACTIVE)) {
            pendings[i] = NULL;
            continue;
        }
        pending->state = pending->state_when_done;
        receives += pending_is_receive(pending);
        taken++;
    }
    uint64_t share = request_share(call_ticks(call), taken, receives);
    const char *status = call->statuses;
    for (int i = 0; i < count; i++, status += library.abi.status_bytes)
        if (LIKELY(pendings[i]))
            request_count(call, pendings[i], status, share, receives);
}

PROBE_INLINE void quick_completion_failed(struct call *call, int count, word requests)
{
    for (int i = 0; i < count; i++) {
        struct pending *pending = call->listed->pendings[i];
        if (pending->state != REQUEST_OVER &&
            library_handle_at(requests, (size_t)i) == library.abi.request_null) {
            pending->state = REQUEST_OVER;
            comm_release(pending->comm);
        }
    }
}

#endif
