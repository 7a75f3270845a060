/* Recording one operation: as an event if a chunk has room, and else in a tally. Never waits. */
#ifndef SONDE_PROBE_IO_EVENT_H
#define SONDE_PROBE_IO_EVENT_H

#include "probe/io/state.h"

#include <string.h>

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

/* Writes the shorter form that fits, and returns its words. Negative numbers fit only the long. */
PROBE_INLINE uint32_t event_write(struct io_thread *io, uint64_t *to, struct operation operation)
{
    uint32_t what = live_io_what(operation.op, operation.flags);
    uint32_t region = io->process->segment->region;
    uint64_t pause = operation.began - io->last.ended, ticks = operation.ended - operation.began;
    uint64_t offset = (uint64_t)operation.offset;
    io->last.ended = operation.ended;
    if (operation.file == io->last.file && what == io->last.what && region == io->last.region &&
        !((pause | ticks) >> LIVE_IO_TICK_BITS | offset >> (64 - LIVE_IO_LENGTH_BITS) |
          operation.length >> LIVE_IO_LENGTH_BITS)) {
        struct live_io_repeat repeat = {pause << LIVE_IO_TICK_BITS | ticks,
                                        offset << LIVE_IO_LENGTH_BITS | operation.length};
        memcpy(to, &repeat, sizeof repeat);
        return LIVE_IO_REPEAT_WORDS;
    }
    struct live_io_event event = {
        .began = operation.began | LIVE_IO_WHOLE_MARK,
        .ended = operation.ended,
        .offset = operation.offset,
        .length_and_what = operation.length << LIVE_IO_WHAT_BITS | what,
        .file = io->last.file = operation.file,
        .region = io->last.region = region,
    };
    io->last.what = what;
    memcpy(to, &event, sizeof event);
    return LIVE_IO_EVENT_WORDS;
}

PROBE_INLINE void event_add_inline(struct io_thread *io, struct operation operation)
{
    if (UNLIKELY(!(io = io_acquire(io))))
        return;
    struct live_io_chunk *chunk = io->chunk;
    if (LIKELY(chunk) || (chunk = event_claim_chunk(io))) {
        io->count += event_write(io, chunk->words + io->count, operation);
        io->chunk = live_io_chunk_is_full(io->count) ? NULL : chunk;
        __atomic_store_n(&chunk->count, io->count, __ATOMIC_RELEASE);
    } else {
        event_fold(io, operation);
    }
    io_release(io);
}

/* The same, out of line. An operation on file 0 is not recorded. */
void event_add(struct io_thread *io, struct operation operation);

#endif
