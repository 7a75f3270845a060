/* The table of requests, by handle.
 *
 * Any thread may complete a request, so the table is the process's. The library frees a handle
 * inside the completing call and can give it to another thread before that call has looked it up.
 * So with concurrent threads a handle can have two entries, and a call takes the newest that is
 * older than itself.
 *
 * Libraries use a handle again soon, so an entry that is over stays until its slot is needed.
 *
 * `shared` says whether threads are concurrent. In the quick wrappers it is a constant false, so
 * that a program with one thread in MPI pays for none of that. */
#ifndef SONDE_PROBE_MPI_REQUEST_TABLE_H
#define SONDE_PROBE_MPI_REQUEST_TABLE_H

#include "probe/mpi/call.h"

enum request_state {
    REQUEST_OVER, /* or an empty slot */
    REQUEST_ACTIVE,
    REQUEST_IDLE, /* persistent, and not started */
};

struct request {
    _Alignas(LIVE_ALIGN) word handle; /* 0 in an empty slot */
    uint64_t made;                    /* only with `shared` */
    struct pending pending;
};

_Static_assert(sizeof(struct request) == LIVE_ALIGN, "a request takes one line");

struct request_table {
    struct request *slots;
    uint32_t mask;
    uint32_t room; /* empty slots that may still be filled */
    struct lock lock;
};

extern PROBE_LOCAL struct request_table request_table;

/* An empty slot for the handle, or NULL without memory. Entries may move. */
PROBE_SLOW struct request *request_table_add(word handle);

PROBE_INLINE void request_table_lock(bool shared)
{
    if (shared)
        lock_acquire(&request_table.lock);
}

PROBE_INLINE void request_table_unlock(bool shared)
{
    if (shared)
        lock_release(&request_table.lock);
}

PROBE_INLINE uint32_t request_home(word handle)
{
    return map_hash(handle, 0);
}

/* Never NULL: for a handle that is not known, the result is one that is over. */
PROBE_INLINE struct request *request_table_find(word handle, uint64_t before, bool shared)
{
    struct request *best = NULL;
    for (uint32_t at = request_home(handle);; at++) {
        struct request *slot = &request_table.slots[at & request_table.mask];
        if (!shared && LIKELY(slot->handle == handle))
            return slot;
        if (!slot->handle)
            return best ? best : slot;
        if (slot->handle == handle && slot->pending.state != REQUEST_OVER && slot->made <= before &&
            (!best || slot->made > best->made))
            best = slot;
    }
}

/* Libraries give every send that is already complete the same handle, so only an entry with bytes
 * still to count is kept beside a newer one. */
PROBE_INLINE bool request_may_yield(const struct request *old)
{
    enum pending_kind kind = old->pending.kind;
    return old->pending.state == REQUEST_OVER || kind == PENDING_OTHER || kind == PENDING_SEND ||
           kind == PENDING_COLLECTIVE;
}

/* The slot to fill for a new request, or NULL. */
PROBE_INLINE struct request *request_table_place(word handle, bool shared)
{
    for (uint32_t at = request_home(handle);; at++) {
        struct request *slot = &request_table.slots[at & request_table.mask];
        if (UNLIKELY(!slot->handle))
            return request_table_add(handle);
        if (LIKELY(slot->handle == handle) && (!shared || request_may_yield(slot)))
            return slot;
    }
}

#endif
