/* The I/O layer's state in a process and in each thread. A fork's child starts with none. */
#ifndef SONDE_PROBE_IO_STATE_H
#define SONDE_PROBE_IO_STATE_H

#include "probe/core/lock.h"
#include "probe/core/map.h"
#include "probe/core/segment.h"
#include "record/live_io.h"

#include <limits.h>

enum {
    DESCRIPTORS_A_PAGE = 128,
    DESCRIPTOR_PAGES = 8192,
    FILE_BUCKETS = 16384,
};

struct io_process {
    struct live_header *segment;
    struct live_io_process *live;

    uint32_t chunks_made, chunk_cursor;
    uint64_t chunks_claimed;
    uint64_t woken_at; /* 1 + `chunks_freed` when the agent was last woken */
    uint32_t detail_bytes;
    uint32_t others[IO_LAYERS];
    bool said_names, said_tallies;

    struct lock handles_lock;
    struct map handles; /* of MPI-IO and HDF5 */

    uint32_t page_end; /* no page of descriptors lies at or beyond this */
    struct descriptor *pages[DESCRIPTOR_PAGES];
    struct live_io_chunk *chunks[LIVE_IO_MOST_CHUNKS];
    uint32_t buckets[FILE_BUCKETS];
};

struct io_thread {
    struct io_process *process;
    struct probe_thread *thread;
    struct live_io_writer *live;
    struct live_io_chunk *chunk; /* has room, or is NULL */
    uint32_t count;              /* of its words: a copy that the program cannot spoil */
    uint32_t chunks_used;
    struct {
        uint32_t file, region, what;
        uint64_t ended, end_byte, length;
    } last; /* the chunk's latest event */
    uint32_t depth;
    volatile bool busy;
    struct io_thread *spare; /* for a signal handler that finds this one busy */
    struct map tallies;

    /* What the higher layers are doing. */
    const void *hdf5_frame;
    uint64_t mpi_file_name; /* in a call of MPI-IO, the hash of its file's last name; or 0 */
    void *mpi_file;
    uint32_t last_opened; /* shows a higher layer where its path really led */

    char path[PATH_MAX]; /* too large for a signal handler's stack; use it only while busy */
};

extern PROBE_LOCAL bool io_enabled;

PROBE_SLOW struct io_thread *io_thread_create(struct probe_thread *thread);
PROBE_SLOW struct io_thread *io_spare(struct io_thread *io);

/* The calling thread's state, or NULL if its calls are only to be forwarded. */
PROBE_INLINE struct io_thread *io_thread(void)
{
    if (UNLIKELY(!io_enabled))
        return NULL;
    struct probe_thread *thread = probe_thread();
    if (UNLIKELY(!thread))
        return NULL;
    struct io_thread *io = thread->layers[LAYER_IO];
    return LIKELY(io) ? io : io_thread_create(thread);
}

/* Acquires a state that is not busy. */
PROBE_INLINE void io_take(struct io_thread *io)
{
    io->busy = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* A state that is the caller's alone until io_release, or NULL. Never hold one across the real
 * call, which may be cancelled or left by longjmp. */
PROBE_INLINE struct io_thread *io_acquire(struct io_thread *io)
{
    if (UNLIKELY(io->busy) && !(io = io_spare(io)))
        return NULL;
    io_take(io);
    return io;
}

PROBE_INLINE void io_release(struct io_thread *io)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    io->busy = false;
}

PROBE_INLINE void *io_record(const struct io_thread *io, uint32_t reference)
{
    return (char *)io->process->segment + reference;
}

/* IO_INNER if a higher layer's call is in progress. */
PROBE_INLINE uint32_t io_nesting(const struct io_thread *io)
{
    return io->mpi_file_name | (uintptr_t)io->hdf5_frame ? IO_INNER : 0;
}

PROBE_INLINE void io_saw(struct io_thread *io, enum io_op op, uint64_t bytes)
{
    *(op == IO_READ ? &io->live->seen.read : &io->live->seen.written) += bytes;
}

/* Whether this is a child of vfork, which shares its parent's memory but not its descriptors. */
bool io_in_vfork(const struct io_thread *io);

/* A record for a name or a tally. These get a bounded share of the segment, so that they starve
 * neither events nor other layers; `important` ones get a little more. */
void *io_detail(struct io_process *process, size_t bytes, bool important);

/* What a higher layer keeps for one of its handles. `owner` tells the libraries apart. */
void *io_handle_find(struct io_process *process, const void *owner, uint64_t handle);
void *io_handle_take(struct io_process *process, const void *owner, uint64_t handle);
void io_handle_put(struct io_process *process, const void *owner, uint64_t handle, void *value);

#endif
