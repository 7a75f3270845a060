/* Requests in flight.
 *
 * Any thread may complete a request, so the table is the process's. The library frees a handle
 * inside the completing call and can give it to another thread before that call has looked it up.
 * So with concurrent threads a handle can have two entries, and a call takes the newest that is
 * older than itself.
 *
 * The usual paths are compiled twice, with `shared` true for concurrent threads and false without,
 * so that a program with one thread in MPI pays for none of this. */
#include "probe/mpi/request.h"

#include "probe/core/pool.h"
#include "probe/mpi/collective.h"
#include "probe/mpi/point.h"

struct request {
    word handle; /* 0 in an empty slot */
    uint64_t made;
    struct pending pending;
};

enum {
    FIRST_SLOTS = 128,
    BATCH = 32,
};

static struct request first_slots[FIRST_SLOTS];
static struct {
    struct request *slots;
    uint32_t mask, count;
    struct lock lock;
} table = {first_slots, FIRST_SLOTS - 1};

PROBE_INLINE void lock_table(bool shared)
{
    if (shared)
        lock_acquire(&table.lock);
}

PROBE_INLINE void unlock_table(bool shared)
{
    if (shared)
        lock_release(&table.lock);
}

PROBE_INLINE uint32_t home_of(word handle)
{
    return map_hash(handle, 0);
}

PROBE_INLINE bool has_room(void)
{
    return 2 * table.count < table.mask;
}

PROBE_SLOW static bool grow(void)
{
    uint32_t mask = 2 * table.mask + 1;
    struct request *slots = pool_take(((size_t)mask + 1) * sizeof *slots);
    if (!slots) {
        static bool said;
        segment_gap(&said, "some received bytes", "no memory to follow so many requests");
        return false;
    }
    for (const struct request *old = table.slots; old <= table.slots + table.mask; old++) {
        if (!old->handle)
            continue;
        uint32_t at = home_of(old->handle);
        while (slots[at & mask].handle)
            at++;
        slots[at & mask] = *old;
    }
    if (table.slots != first_slots)
        pool_give_back(table.slots, ((size_t)table.mask + 1) * sizeof *slots);
    table.slots = slots;
    table.mask = mask;
    return true;
}

PROBE_INLINE struct request *find(word handle, uint64_t before, bool shared)
{
    struct request *best = NULL;
    for (uint32_t at = home_of(handle);; at++) {
        struct request *slot = &table.slots[at & table.mask];
        if (!slot->handle)
            return best;
        if (slot->handle != handle)
            continue;
        if (!shared)
            return slot;
        if (slot->made <= before && (!best || slot->made > best->made))
            best = slot;
    }
}

PROBE_INLINE void erase(const struct request *slot)
{
    struct request *slots = table.slots;
    uint32_t mask = table.mask, hole = (uint32_t)(slot - slots);
    for (uint32_t at = (hole + 1) & mask; UNLIKELY(slots[at].handle); at = (at + 1) & mask) {
        if (map_may_fill(hole, at, home_of(slots[at].handle), mask)) {
            slots[hole] = slots[at];
            hole = at;
        }
    }
    slots[hole].handle = 0;
    table.count--;
}

/* Libraries give every send that is already complete the same handle, so only an entry with bytes
 * still to count is kept beside a newer one. */
PROBE_INLINE bool may_replace(const struct pending *old, bool shared)
{
    return !shared || old->kind == PENDING_OTHER || old->kind == PENDING_SEND ||
           old->kind == PENDING_COLLECTIVE;
}

PROBE_INLINE void keep(struct call *call, word pointer, bool persistent, bool shared)
{
    word handle = library_handle_at(pointer, 0);
    lock_table(shared);
    if (LIKELY(has_room()) || grow()) {
        struct request *slot;
        uint32_t at = home_of(handle);
        do
            slot = &table.slots[at++ & table.mask];
        while (slot->handle && (slot->handle != handle || !may_replace(&slot->pending, shared)));
        table.count += !slot->handle && handle;
        slot->handle = handle;
        slot->made = call->ended;
        /* Field by field: a wide copy would stall on the narrow stores that were just made. */
        const volatile struct pending *pending = &call->pending;
        slot->pending.comm = pending->comm;
        slot->pending.sent = pending->sent;
        slot->pending.received = pending->received;
        slot->pending.peer = pending->peer;
        slot->pending.function = pending->function;
        slot->pending.kind = pending->kind;
        slot->pending.site = call->site;
        slot->pending.comm_record = call->comm ? call->comm->record : 0;
        slot->pending.persistent = persistent;
        slot->pending.active = !persistent;
    }
    unlock_table(shared);
}

__attribute__((noinline)) static void keep_any(struct call *call, word pointer, bool persistent)
{
    keep(call, pointer, persistent, library.concurrent);
}

void request_made(struct call *call, word pointer)
{
    if (LIKELY(!library.concurrent && has_room()))
        keep(call, pointer, false, false);
    else
        keep_any(call, pointer, false);
}

void request_made_persistent(struct call *call, word pointer)
{
    keep_any(call, pointer, true);
}

static bool take(word handle, uint64_t before, struct pending *pending)
{
    library_lock(&table.lock);
    const struct request *request = find(handle, before, library.concurrent);
    if (request) {
        *pending = request->pending;
        erase(request);
    }
    lock_release(&table.lock);
    return request != NULL;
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
    for (int i = 0; i < count; i++) {
        struct pending started = {.kind = PENDING_OTHER};
        library_lock(&table.lock);
        struct request *request =
            find(library_handle_at(requests, (size_t)i), UINT64_MAX, library.concurrent);
        if (request) {
            request->pending.active = true;
            request->pending.site = call->site;
            started = request->pending;
        }
        lock_release(&table.lock);
        if (started.kind == PENDING_SEND)
            send_count(call, &started, 0);
        else if (started.kind == PENDING_COLLECTIVE)
            collective_started(call, &started, 0);
    }
}

PROBE_INLINE void copy_handles(struct call *call, int count, word requests, word *statuses,
                               int status_count)
{
    call->requests = NULL;
    if (UNLIKELY(count <= 0 || !requests))
        return;
    bool ignored = *statuses == library.abi.status_ignore;
    size_t status_room = ignored ? (size_t)status_count * library.abi.status_bytes : 0;
    word *handles = caller_scratch(call->caller, (size_t)count * sizeof(word) + status_room);
    if (UNLIKELY(!handles))
        return;
    for (int i = 0; i < count; i++)
        handles[i] = library_handle_at(requests, (size_t)i);
    if (ignored)
        *statuses = (word)(handles + count);
    call->requests = handles;
    call->statuses = (void *)*statuses;
}

/* Looks at the first few requests only, since a program may wait on thousands, one at a time. */
PROBE_INLINE void show_waited(struct call *call, int count, bool shared)
{
    struct live_caller *live = call->caller->live;
    lock_table(shared);
    for (int i = 0, looked = 0; i < count; i++) {
        if (call->requests[i] == library.abi.request_null)
            continue;
        if (looked++ >= 2 * LIVE_WAITED_PEERS) {
            live->peer_count += live->peer_count ? LIVE_WAITED_PEERS : 0;
            break;
        }
        const struct request *request = find(call->requests[i], UINT64_MAX, shared);
        if (!request || !request->pending.active)
            continue;
        const struct pending *pending = &request->pending;
        live->comm = pending->comm_record;
        if (pending->kind != PENDING_COLLECTIVE)
            call_waits_for(call, pending->peer, pending->kind == PENDING_SEND);
    }
    unlock_table(shared);
}

__attribute__((noinline)) static void show_waited_shared(struct call *call, int count)
{
    show_waited(call, count, true);
}

void test_before(struct call *call, int count, word requests, word *statuses, int status_count)
{
    copy_handles(call, count, requests, statuses, status_count);
}

void wait_before(struct call *call, int count, word requests, word *statuses, int status_count)
{
    copy_handles(call, count, requests, statuses, status_count);
    if (UNLIKELY(!call->requests))
        return;
    if (LIKELY(!library.concurrent))
        show_waited(call, count, false);
    else
        show_waited_shared(call, count);
}

PROBE_INLINE bool is_receive(const struct pending *pending)
{
    return pending->kind == PENDING_RECEIVE || pending->kind == PENDING_PARTITIONED_RECEIVE;
}

PROBE_INLINE void count_completed(struct call *call, const struct pending *done, const void *status,
                                  uint64_t ticks)
{
    int64_t bytes = -1;
    if (done->kind == PENDING_RECEIVE) {
        bytes = message_arrived(call, done->comm, done->peer, status, ticks);
    } else if (done->kind == PENDING_SEND && ticks) {
        peer_find(call, done->peer, PEER_POINT_TO_POINT)->send_ticks += ticks;
    } else if (done->kind == PENDING_PARTITIONED_RECEIVE) {
        bytes = (int64_t)done->received;
        peer_received(peer_find(call, done->peer, PEER_POINT_TO_POINT), done->received, ticks);
    } else if (done->kind == PENDING_FILE_READ) {
        bytes = status_file_bytes(status);
    }
    if (bytes >= 0) {
        const struct site *site = done->site;
        struct live_site *live =
            LIKELY(site->owner == call->caller) ? site->live : site_borrow(call->caller, site);
        if (live)
            site_received(live, (uint64_t)bytes);
    }
    if (UNLIKELY(done->comm) && !done->persistent)
        comm_release(done->comm);
}

/* Status i belongs to request indices[i], or to request i. The call's time is shared among the
 * receives that it completed, or else among the sends. Entries leave the table in batches, so that
 * the lock is not held while the library is asked about them. */
PROBE_INLINE void complete(struct call *call, int done_count, const int *indices, int count,
                           bool shared)
{
    for (int first = 0; first < done_count; first += BATCH) {
        struct pending done[BATCH];
        const char *statuses[BATCH];
        uint32_t taken = 0, receives = 0;
        int end = done_count - first < BATCH ? done_count : first + BATCH;
        lock_table(shared);
        for (int i = first; i < end; i++) {
            int index = indices ? indices[i] : i;
            struct request *request = index >= 0 && index < count
                                          ? find(call->requests[index], call->began, shared)
                                          : NULL;
            if (!request || !request->pending.active)
                continue;
            statuses[taken] = (const char *)call->statuses + (size_t)i * library.abi.status_bytes;
            receives += is_receive(&request->pending);
            done[taken++] = request->pending;
            if (request->pending.persistent)
                request->pending.active = false;
            else
                erase(request);
        }
        unlock_table(shared);

        uint64_t share = call_ticks(call);
        if (done_count > BATCH)
            share = share / (uint64_t)done_count * (uint64_t)(end - first);
        uint32_t sharers = receives ? receives : taken;
        if (sharers > 1)
            share /= sharers;
        for (uint32_t i = 0; i < taken; i++)
            count_completed(call, &done[i], statuses[i],
                            !receives || is_receive(&done[i]) ? share : 0);
    }
}

__attribute__((noinline)) static void complete_listed(struct call *call, int done_count,
                                                      word indices, int count)
{
    if (call->requests)
        complete(call, done_count, (const int *)indices, count, library.concurrent);
}

void completed_all(struct call *call, int count, word flag)
{
    if (!call->requests || (flag && !*(const int *)flag))
        return;
    if (LIKELY(!library.concurrent && count <= BATCH))
        complete(call, count, NULL, count, false);
    else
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
