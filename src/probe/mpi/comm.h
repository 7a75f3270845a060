/* Communicators and windows: who their members are, in world ranks, and what they are called. */
#ifndef SONDE_PROBE_MPI_COMM_H
#define SONDE_PROBE_MPI_COMM_H

#include "probe/mpi/call.h"

enum {
    COMM_INLINE_RANKS = 64
};

struct comm {
    uint64_t id;
    uint32_t record; /* its live record, or 0 for lack of room */
    int32_t rank, size;
    int32_t peers; /* ranks that a call can name: the remote group's, in an intercommunicator */
    bool inter;
    bool world_order; /* its ranks are world ranks */
    bool agreed;      /* every member derives the same id */
    uint32_t collectives, children;
    int32_t *world_ranks; /* each less PEER_FOLDED, so that 0 is "not asked yet"; may be NULL */

    word handle, group;
    bool has_group;
    uint32_t holders;
    struct neighbours *neighbours;
    struct comm *next; /* among those in use, or the spare ones */
    struct comm **link;
    int32_t few_world_ranks[COMM_INLINE_RANKS];
};

enum handle_kind {
    HANDLE_COMM,
    HANDLE_WINDOW,
};

extern PROBE_LOCAL uint64_t comm_epoch;

/* `group` is the world's, and becomes the table's to free. */
void comms_start(word group, int32_t rank);
void comms_add_predefined(void);

/* Returns what the probe holds to the library, before that shuts down. */
void comms_stop(void);

/* Leaves what it finds in the site's note. */
struct comm *comm_look_up(struct site *site, word handle, enum handle_kind kind);

/* Takes in a valid communicator whose creation the probe did not see. NULL without memory. */
PROBE_SLOW struct comm *comm_adopt(word handle);

PROBE_SLOW int32_t comm_translate(struct comm *comm, int32_t rank);

/* Keeps a communicator's ranks known after the program has freed it. */
struct comm *comm_hold(struct comm *comm);
void comm_release(struct comm *comm);

/* The classes of the wrapper table. */
void comm_copied(struct call *call, word parent, word made);
void comm_derived(struct call *call, word parent, word made);
void comm_gathered(struct call *call, word made);
void comm_named(struct call *call, word handle, word name);
void window_made(struct call *call, word parent, word made);
void handle_freeing(word pointer, enum handle_kind kind);

/* Before a call: shows its communicator, if that is known. Asks the library nothing, so the handle
 * may be invalid. */
PROBE_INLINE struct comm *comm_before_any(struct call *call, word handle, enum handle_kind kind)
{
    handle = library_handle(handle);
    const struct handle_note *note = &call->site->comm;
    if (!call->quick && !handle_note_holds(note, handle, comm_epoch + kind) &&
        !comm_look_up(call->site, handle, kind))
        return NULL;
    call->comm = note->comm;
    ASSUME(call->comm);
    call->comm_record = call->comm->record;
    return call->comm;
}

PROBE_INLINE struct comm *comm_before(struct call *call, word handle)
{
    return comm_before_any(call, handle, HANDLE_COMM);
}

/* After a call has succeeded: its communicator, or NULL without memory. */
PROBE_INLINE struct comm *comm_after(struct call *call, word handle)
{
    if (UNLIKELY(!call->comm))
        call->comm = comm_adopt(handle);
    return call->comm;
}

/* A world rank, PEER_ANY, PEER_OUTSIDE, or PEER_NONE for MPI_PROC_NULL and invalid ranks. */
PROBE_INLINE int32_t comm_world_rank(struct comm *comm, int32_t rank)
{
    if (UNLIKELY(!comm) || UNLIKELY((uint32_t)rank >= (uint32_t)comm->peers))
        return comm && rank == library.abi.any_source ? PEER_ANY : PEER_NONE;
    if (comm->world_order)
        return rank;
    int32_t known = comm->world_ranks ? comm->world_ranks[rank] : 0;
    return LIKELY(known) ? known + PEER_FOLDED : comm_translate(comm, rank);
}

/* The world rank of a process in this world, if that has been asked before; else negative. */
PROBE_INLINE int32_t comm_known_rank(const struct comm *comm, int32_t rank)
{
    if (UNLIKELY((uint32_t)rank >= (uint32_t)comm->peers))
        return PEER_NONE;
    if (LIKELY(comm->world_order))
        return rank;
    return comm->world_ranks ? comm->world_ranks[rank] + PEER_FOLDED : PEER_NONE;
}

#endif
