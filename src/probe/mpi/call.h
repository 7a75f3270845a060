/* One MPI call on its way through a wrapper, and the calling thread's state.
 *
 * A generated wrapper does: call_enter, call_claim, its class's `before`, call_begin, the real
 * call, call_end, its class's `after` if the call succeeded, and call_leave. A `before` never asks
 * the library about an argument that may be invalid, and an `after` never about one that MPI says
 * to ignore.
 *
 * The budget for a small message is two clock reads and about as much again. So the commonest
 * functions have a second body, made of the same steps with `quick` set. It is entered only if the
 * site's notes hold (quick.h), and so the compiler can drop what they make certain. Nothing out of
 * line may be given that body's `struct call`, which then needs no memory. */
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

/* What a handle stood for. It holds while `epoch` is current: freeing any handle moves that on. */
struct handle_note {
    word handle;
    uint64_t epoch;
    union {
        uint64_t size;
        struct comm *comm;
    };
};

/* A call site as one thread sees it, in one region. */
struct site {
    uintptr_t address;
    uint64_t within;        /* a site_key, or a site_key_above */
    struct live_site *live; /* NULL: the caller is a language binding, so look one frame further */
    uint32_t record;        /* the reference of `live` */
    int32_t hop; /* for a binding: from the wrapper's frame to the next return address, or 0 */
    struct caller *owner;

    /* What its last call used, which the next will most likely use too. */
    struct handle_note comm, type;
    struct live_collective *collective;
    uint64_t last_began;
};

struct peer_note {
    uint64_t key;
    struct live_peer *live;
};

enum {
    HANDLE_NOTE_BITS = 4,
    RECENT_SITE_BITS = 10,
    RECENT_PEER_BITS = 8,
};

struct caller {
    struct live_caller *live;
    bool failed; /* the call in progress has run the program's error handler */
    struct instance_keeper *instances;
    void *scratch;
    size_t scratch_bytes;
    struct map sites, peers, collectives;

    /* Each key has one place in these, and takes it over when it is not found there. */
    struct handle_note types[1 << HANDLE_NOTE_BITS], comms[1 << HANDLE_NOTE_BITS];
    struct peer_note recent_peers[1 << RECENT_PEER_BITS];
    struct site *recent_sites[1 << RECENT_SITE_BITS];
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
    uint8_t kind;                   /* enum pending_kind */
    uint8_t state, state_when_done; /* enum request_state */
};

struct call {
    bool quick;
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
    void *own_status;
    const word *requests;
    struct quick_requests *listed;             /* in place of those, in a quick call */
    uint32_t comm_record, peer_count, sending; /* for the live_caller */
};

PROBE_SLOW void *call_resolve(enum function_id function, enum entry entry);
PROBE_SLOW struct caller *caller_create(struct probe_thread *thread);
struct site *site_search(struct caller *caller, uint64_t key, uintptr_t address, const void *frame);

/* The calling thread's own record for a site that another thread used. */
struct live_site *site_borrow(struct caller *caller, const struct site *site);

PROBE_SLOW void *caller_grow_scratch(struct caller *caller, size_t bytes);

/* Memory for the length of one call, or NULL. */
PROBE_INLINE void *caller_scratch(struct caller *caller, size_t bytes)
{
    return LIKELY(bytes <= caller->scratch_bytes) ? caller->scratch
                                                  : caller_grow_scratch(caller, bytes);
}

/* NULL at first, and for a function that variables.h watches. */
PROBE_INLINE void *call_known_next(enum function_id function, enum entry entry)
{
    return __atomic_load_n(&next_functions[function][entry], __ATOMIC_RELAXED);
}

PROBE_INLINE void *call_next(enum function_id function, enum entry entry)
{
    void *next = call_known_next(function, entry);
    return LIKELY(next) ? next : call_resolve(function, entry);
}

PROBE_INLINE uint64_t site_key(uint32_t region, enum function_id function)
{
    return (uint64_t)region << 32 | function;
}

/* For the callers of a binding. */
PROBE_INLINE uint64_t site_key_above(const struct site *binding)
{
    return (uintptr_t)binding << 32 | (uintptr_t)binding >> 32 | 1U << 31;
}

PROBE_INLINE uint32_t recent_place(uint32_t key, unsigned bits)
{
    return key * 0x9e3779b1U >> (32 - bits);
}

PROBE_INLINE struct site **site_place(struct caller *caller, uintptr_t address, uint64_t within)
{
    uint32_t key = (uint32_t)(address + (within >> 32));
    return &caller->recent_sites[recent_place(key, RECENT_SITE_BITS)];
}

PROBE_INLINE bool site_is(const struct site *site, uintptr_t address, uint64_t within)
{
    return LIKELY(site) && LIKELY(site->address == address) && LIKELY(site->within == within);
}

/* NULL unless the site was used lately. */
PROBE_INLINE struct site *site_recent(struct caller *caller, uint64_t within, uintptr_t address,
                                      const void *frame)
{
    struct site *site = *site_place(caller, address, within);
    if (!site_is(site, address, within))
        return NULL;
    while (UNLIKELY(!site->live)) {
        if (!site->hop)
            return NULL;
        address = *(const uintptr_t *)((const char *)frame + site->hop);
        within = site_key_above(site);
        site = *site_place(caller, address, within);
        if (!site_is(site, address, within))
            return NULL;
    }
    return site;
}

/* Finds the call's thread and site. False if the call is only to be forwarded, as the library's
 * calls to itself are. Those lie deeper in the stack than the outer call, which tells them from
 * calls after a longjmp out of MPI. A quick call is also refused if anything must be learnt. */
PROBE_INLINE bool call_enter(struct call *call, enum function_id function, bool quick,
                             const void *return_address, const void *frame)
{
    struct probe_thread *thread = quick ? probe_thread_known() : probe_thread();
    if (UNLIKELY(!thread) || UNLIKELY((uintptr_t)frame < (uintptr_t)thread->mpi_frame))
        return false;
    struct caller *caller = thread->layers[LAYER_MPI];
    if (UNLIKELY(!caller) && (quick || !(caller = caller_create(thread))))
        return false;
    uint32_t region = thread->segment->region;
    uint64_t key = site_key(region, function);
    struct site *site = site_recent(caller, key, (uintptr_t)return_address, frame);
    if (UNLIKELY(!site) &&
        (quick || !(site = site_search(caller, key, (uintptr_t)return_address, frame))))
        return false;
    call->quick = quick;
    call->thread = thread;
    call->caller = caller;
    call->site = site;
    call->comm = NULL;
    call->region = region;
    call->function = function;
    call->pending = (struct pending){.peer = PEER_NONE};
    call->comm_record = call->peer_count = call->sending = 0;
    return true;
}

PROBE_INLINE void call_claim(struct call *call, const void *frame)
{
    call->thread->mpi_frame = frame;
    call->caller->failed = false;
}

PROBE_INLINE uint64_t call_now(const struct call *call)
{
    return call->quick ? ticks_counter() : probe_now();
}

PROBE_INLINE void call_begin(struct call *call)
{
    struct live_caller *live = call->caller->live;
    live->site = call->site->record;
    live->comm = call->comm_record;
    live->peer_count = call->peer_count;
    live->sending = call->sending;
    call->began = call_now(call);
    __atomic_store_n(&live->since, call->began, __ATOMIC_RELEASE);
}

/* A thread that moves between cores can see the clock step back a little. */
PROBE_INLINE void call_read_end(struct call *call)
{
    uint64_t now = call_now(call);
    call->ended = now > call->began ? now : call->began;
}

PROBE_INLINE void call_end(struct call *call)
{
    call_read_end(call);
    __atomic_store_n(&call->caller->live->since, 0, __ATOMIC_RELAXED);
}

PROBE_INLINE bool call_succeeded(const struct call *call, int outcome)
{
    return LIKELY(outcome == 0) && LIKELY(!call->caller->failed);
}

PROBE_INLINE uint64_t call_ticks(const struct call *call)
{
    return call->ended - call->began;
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
    if (UNLIKELY(peer == PEER_NONE))
        return;
    uint32_t at = call->peer_count++;
    if (LIKELY(at < LIVE_WAITED_PEERS)) {
        call->caller->live->peers[at] = peer;
        call->sending |= (uint32_t)sending << at;
    }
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
    return &notes[recent_place((uint32_t)handle, HANDLE_NOTE_BITS)];
}

PROBE_INLINE bool handle_note_holds(const struct handle_note *note, word handle, uint64_t epoch)
{
    return LIKELY(note->handle == handle) && LIKELY(note->epoch == epoch);
}

#endif
