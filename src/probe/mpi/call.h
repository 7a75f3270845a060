/* One MPI call on its way through a wrapper, and the calling thread's state.
 *
 * A generated wrapper does: call_enter, its class's `before`, call_begin, the real call, call_end,
 * its class's `after` if the call succeeded, and call_leave. A `before` never asks the library
 * about an argument that may be invalid, and an `after` never about one that MPI says to ignore.
 *
 * The budget for a small message is two clock reads and about as much again. */
#ifndef SONDE_PROBE_MPI_CALL_H
#define SONDE_PROBE_MPI_CALL_H

#include "mpi_functions.h"
#include "probe/core/map.h"
#include "probe/core/segment.h"
#include "probe/mpi/library.h"
#include "record/live_mpi.h"

struct function {
    const char *name;
    enum call_family family;
    void *fallback; /* stands in where the library lacks the function; may be NULL */
};

/* A wrapper has two names. Each goes on to the next definition of the same name, so that another
 * tool, before or after this one, still sees every call. */
enum entry {
    ENTRY_MPI,
    ENTRY_PMPI,
};

extern PROBE_LOCAL const struct function functions[FUNCTION_COUNT];
extern PROBE_LOCAL void *next_functions[FUNCTION_COUNT][2];

/* A call site as one thread sees it, in one region. */
struct site {
    struct live_site *live; /* NULL: the caller is a language binding, so look one frame further */
    struct caller *owner;
    int32_t hop; /* for a binding: from the wrapper's frame to the next return address, or 0 */

    /* For collectives: the last record used, and when. */
    struct live_collective *collective;
    uint64_t last_began;
};

/* What a handle stood for. It holds while `epoch` is current: freeing any handle moves that on. */
struct handle_note {
    word handle;
    uint64_t epoch;
    union {
        uint64_t size;
        struct comm *comm;
    };
};

enum {
    HANDLE_NOTES = 16
};

struct caller {
    struct live_caller *live;
    bool failed; /* the call in progress has run the program's error handler */
    struct map sites, peers;
    struct handle_note types[HANDLE_NOTES], comms[HANDLE_NOTES];
    struct map collectives;
    struct instance_keeper *instances;
    void *scratch;
    size_t scratch_bytes;
};

enum pending_kind {
    PENDING_OTHER,
    PENDING_SEND,
    PENDING_RECEIVE,
    PENDING_PARTITIONED_RECEIVE,
    PENDING_COLLECTIVE,
    PENDING_FILE_READ,
};

/* What a request or a matched message will do. */
struct pending {
    struct site *site; /* that started it */
    struct comm *comm; /* held, for a receive from any source */
    uint64_t sent, received;
    uint32_t comm_record;
    int32_t peer; /* in world ranks; a collective's root */
    uint16_t function;
    uint8_t kind; /* enum pending_kind */
    bool persistent, active;
};

struct call {
    struct probe_thread *thread;
    struct caller *caller;
    struct site *site;
    struct comm *comm; /* NULL until known */
    uint64_t began, ended;
    uint32_t region;
    enum function_id function;
    int32_t source, destination; /* in world ranks, once `comm` is known */
    uint64_t sent, received;     /* a collective's bytes */
    struct pending pending;
    void *statuses; /* the program's, or the probe's where the program ignores them */
    const word *requests;
    _Alignas(8) char own_status[ABI_LARGEST_STATUS];
};

void *call_resolve(enum function_id function, enum entry entry);
struct caller *caller_create(struct probe_thread *thread);
struct site *site_search(struct caller *caller, uint64_t key, uintptr_t address, const void *frame);

/* The calling thread's own record for a site that another thread used. */
struct live_site *site_borrow(struct caller *caller, const struct site *site);

void *caller_grow_scratch(struct caller *caller, size_t bytes);

/* Memory for the length of one call, or NULL. */
PROBE_INLINE void *caller_scratch(struct caller *caller, size_t bytes)
{
    return LIKELY(bytes <= caller->scratch_bytes) ? caller->scratch
                                                  : caller_grow_scratch(caller, bytes);
}

PROBE_INLINE void *call_next(enum function_id function, enum entry entry)
{
    void *next = __atomic_load_n(&next_functions[function][entry], __ATOMIC_RELAXED);
    return LIKELY(next) ? next : call_resolve(function, entry);
}

/* False if the call is only to be forwarded, as the library's calls to itself are. Those lie deeper
 * in the stack than the outer call, which tells them from calls after a longjmp out of MPI. */
PROBE_INLINE bool call_enter(struct call *call, enum function_id function,
                             const void *return_address, const void *frame)
{
    struct probe_thread *thread = probe_thread();
    if (UNLIKELY(!thread || (uintptr_t)frame < (uintptr_t)thread->mpi_frame))
        return false;
    struct caller *caller = thread->layers[LAYER_MPI];
    if (UNLIKELY(!caller) && !(caller = caller_create(thread)))
        return false;
    uint32_t region = thread->segment->region;
    uint64_t key = (uint64_t)region << 32 | function;
    struct site *site = map_find(&caller->sites, (uintptr_t)return_address, key);
    if (UNLIKELY(!site || !site->live) &&
        !(site = site_search(caller, key, (uintptr_t)return_address, frame)))
        return false;
    thread->mpi_frame = frame;
    caller->failed = false;
    call->thread = thread;
    call->caller = caller;
    call->site = site;
    call->comm = NULL;
    call->region = region;
    call->function = function;
    call->pending = (struct pending){.peer = PEER_NONE};
    caller->live->site = (uint32_t)((char *)site->live - (char *)thread->segment);
    caller->live->comm = caller->live->peer_count = caller->live->sending = 0;
    return true;
}

PROBE_INLINE void call_begin(struct call *call)
{
    call->began = probe_now();
    __atomic_store_n(&call->caller->live->since, call->began, __ATOMIC_RELEASE);
}

PROBE_INLINE void call_end(struct call *call)
{
    call->ended = probe_now();
    __atomic_store_n(&call->caller->live->since, 0, __ATOMIC_RELAXED);
}

PROBE_INLINE bool call_succeeded(const struct call *call, int outcome)
{
    return outcome == 0 && !call->caller->failed;
}

/* A thread that moves between cores can see the clock step back a little. */
PROBE_INLINE uint64_t call_ticks(const struct call *call)
{
    return LIKELY(call->ended >= call->began) ? call->ended - call->began : 0;
}

PROBE_INLINE void call_leave(struct call *call)
{
    struct live_site *live = call->site->live;
    live->ticks += call_ticks(call);
    __atomic_store_n(&live->count, live->count + 1, __ATOMIC_RELEASE);
    call->thread->mpi_frame = NULL;
}

/* Shows a rank that the call may be waiting for. */
PROBE_INLINE void call_waits_for(struct call *call, int32_t peer, bool sending)
{
    struct live_caller *live = call->caller->live;
    uint32_t at = live->peer_count;
    if (peer == PEER_NONE)
        return;
    if (at < LIVE_WAITED_PEERS) {
        live->peers[at] = peer;
        live->sending |= (uint32_t)sending << at;
    }
    live->peer_count = at + 1;
}

/* Makes sure that the library fills a status, even if the program ignores it. */
PROBE_INLINE void call_needs_status(struct call *call, word *status)
{
    if (*status == library.abi.status_ignore)
        *status = (word)call->own_status;
    call->statuses = (void *)*status;
}

PROBE_INLINE void site_sent(struct live_site *live, uint64_t bytes)
{
    live->bytes_sent += bytes;
    live->sizes[size_bucket(bytes)]++;
}

PROBE_INLINE void site_received(struct live_site *live, uint64_t bytes)
{
    live->bytes_received += bytes;
    live->sizes[size_bucket(bytes)]++;
}

PROBE_INLINE struct handle_note *handle_note(struct handle_note *notes, word handle)
{
    return &notes[(handle * 0x9e3779b97f4a7c15ULL) >> 60];
}

#endif
