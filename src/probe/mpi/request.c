/* Requests in flight: all but the commonest cases. */
#include "probe/mpi/request.h"

#include "probe/mpi/collective.h"

enum {
    BATCH = 32
};

void request_made(struct call *call, word pointer)
{
    request_keep(call, pointer, false, library.concurrent);
}

void request_made_persistent(struct call *call, word pointer)
{
    request_keep(call, pointer, true, library.concurrent);
}

static bool take(word handle, uint64_t before, struct pending *pending)
{
    bool shared = library.concurrent;
    request_table_lock(shared);
    struct request *request = request_table_find(handle, before, shared);
    bool found = request->pending.state != REQUEST_OVER;
    *pending = request->pending;
    request->pending.state = REQUEST_OVER;
    request_table_unlock(shared);
    return found;
}

bool request_take(word pointer, struct pending *pending)
{
    return pointer && take(library_handle_at(pointer, 0), UINT64_MAX, pending);
}

void request_freeing(word pointer)
{
    struct pending pending;
    if (request_take(pointer, &pending))
        comm_release(pending.comm);
}

void requests_started(struct call *call, int count, word requests)
{
    bool shared = library.concurrent;
    for (int i = 0; i < count; i++) {
        struct pending started = {.kind = PENDING_OTHER};
        request_table_lock(shared);
        struct request *request =
            request_table_find(library_handle_at(requests, (size_t)i), UINT64_MAX, shared);
        if (request->pending.state != REQUEST_OVER) {
            request->pending.state = REQUEST_ACTIVE;
            started = request->pending;
            request->pending.site = call->site;
        }
        request_table_unlock(shared);
        if (started.kind == PENDING_SEND)
            send_count(call, &started, 0);
        else if (started.kind == PENDING_COLLECTIVE)
            collective_started(call, &started, 0);
    }
}

void test_before(struct call *call, int count, word requests, word *statuses, int status_count)
{
    call->requests = NULL;
    if (UNLIKELY(count <= 0) || UNLIKELY(!requests))
        return;
    size_t bytes = (size_t)count * sizeof(word) + (size_t)status_count * ABI_LARGEST_STATUS;
    word *handles = caller_scratch(call->caller, bytes);
    if (UNLIKELY(!handles))
        return;
    for (int i = 0; i < count; i++)
        handles[i] = library_handle_at(requests, (size_t)i);
    if (*statuses == library.abi.status_ignore)
        *statuses = (word)(handles + count);
    call->requests = handles;
    call->statuses = (void *)*statuses;
}

/* Looks at the first few requests only, since a program may wait on thousands, one at a time. */
void wait_before(struct call *call, int count, word requests, word *statuses, int status_count)
{
    test_before(call, count, requests, statuses, status_count);
    if (!call->requests)
        return;
    bool shared = library.concurrent;
    request_table_lock(shared);
    for (int i = 0, looked = 0; i < count; i++) {
        if (call->requests[i] == library.abi.request_null)
            continue;
        if (looked++ >= 2 * LIVE_WAITED_PEERS) {
            call->peer_count += call->peer_count ? LIVE_WAITED_PEERS : 0;
            break;
        }
        const struct request *request = request_table_find(call->requests[i], UINT64_MAX, shared);
        if (request->pending.state == REQUEST_ACTIVE)
            request_show(call, &request->pending);
    }
    request_table_unlock(shared);
}

/* Status i belongs to request indices[i], or to request i. Entries are copied in batches, so that
 * the lock is not held while the library is asked about them. */
static void complete_listed(struct call *call, int done_count, word listed, int count)
{
    const int *indices = (const int *)listed;
    bool shared = library.concurrent;
    for (int first = 0; call->requests && first < done_count; first += BATCH) {
        struct pending done[BATCH];
        const char *statuses[BATCH];
        uint32_t taken = 0, receives = 0;
        int end = done_count - first < BATCH ? done_count : first + BATCH;
        request_table_lock(shared);
        for (int i = first; i < end; i++) {
            int index = indices ? indices[i] : i;
            if (index < 0 || index >= count)
                continue;
            struct pending *pending =
                &request_table_find(call->requests[index], call->began, shared)->pending;
            if (pending->state != REQUEST_ACTIVE)
                continue;
            statuses[taken] = (const char *)call->statuses + (size_t)i * library.abi.status_bytes;
            receives += pending_is_receive(pending);
            done[taken++] = *pending;
            pending->state = pending->state_when_done;
        }
        request_table_unlock(shared);

        uint64_t share = call_ticks(call);
        if (done_count > BATCH)
            share = share / (uint64_t)done_count * (uint64_t)(end - first);
        share = request_share(share, taken, receives);
        for (uint32_t i = 0; i < taken; i++)
            request_count(call, &done[i], statuses[i], share, receives);
    }
}

void completed_all(struct call *call, int count, word flag)
{
    if (!flag || *(const int *)flag)
        complete_listed(call, count, 0, count);
}

void completed_any(struct call *call, int count, word index, word flag)
{
    complete_listed(call, !flag || *(const int *)flag, index, count);
}

void completed_some(struct call *call, int count, word outcount, word indices)
{
    complete_listed(call, *(const int *)outcount, indices, count);
}

void completion_failed(struct call *call, int count, word requests)
{
    struct pending pending;
    for (int i = 0; call->requests && i < count; i++)
        if (library_handle_at(requests, (size_t)i) != call->requests[i] &&
            take(call->requests[i], call->began, &pending))
            comm_release(pending.comm);
}
