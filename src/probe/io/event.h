/* Recording one operation: as an event if a chunk has room, and else in a tally. Never waits. */
#ifndef SONDE_PROBE_IO_EVENT_H
#define SONDE_PROBE_IO_EVENT_H

#include "probe/io/state.h"

struct operation {
    uint32_t file;
    enum io_op op;
    uint32_t flags;
    uint64_t began, ended;
    int64_t offset; /* or -1 */
    uint64_t length;
};

/* Both need an acquired state. */
struct live_io_chunk *event_claim_chunk(struct io_thread *io);
void event_fold(struct io_thread *io, struct operation operation);

PROBE_INLINE void event_add_inline(struct io_thread *io, struct operation operation)
{
    if (UNLIKELY(!(io = io_acquire(io))))
        return;
    struct live_io_chunk *chunk = io->chunk;
    if (LIKELY(chunk) || (chunk = event_claim_chunk(io))) {
        uint32_t count = chunk->count % LIVE_IO_CHUNK_EVENTS;
        chunk->events[count] = (struct live_io_event){
            .began = operation.began,
            .ended = operation.ended,
            .offset = operation.offset,
            .length_and_what =
                operation.length << LIVE_IO_WHAT_BITS | live_io_what(operation.op, operation.flags),
            .file = operation.file,
            .region = io->process->segment->region,
        };
        io->chunk = count + 1 < LIVE_IO_CHUNK_EVENTS ? chunk : NULL;
        __atomic_store_n(&chunk->count, count + 1, __ATOMIC_RELEASE);
    } else {
        event_fold(io, operation);
    }
    io_release(io);
}

/* The same, out of line. An operation on file 0 is not recorded. */
void event_add(struct io_thread *io, struct operation operation);

#endif
