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

/* Writes the shortest form that fits, and returns its words. Negative numbers fit no repeat. */
PROBE_INLINE uint32_t event_write(struct io_thread *io, uint64_t *to, struct operation operation)
{
    uint32_t what = live_io_what(operation.op, operation.flags);
    uint32_t region = io->process->segment->region;
    uint64_t pause = operation.began - io->last.ended, ticks = operation.ended - operation.began;
    uint64_t offset = (uint64_t)operation.offset, times = pause << LIVE_IO_TICK_BITS | ticks;
    bool alike = LIKELY(operation.file == io->last.file) && LIKELY(what == io->last.what) &&
                 LIKELY(region == io->last.region) &&
                 LIKELY(!((pause | ticks) >> LIVE_IO_TICK_BITS));
    bool onward =
        LIKELY(offset == io->last.end_byte) && LIKELY(operation.length == io->last.length);
    io->last.ended = operation.ended;
    io->last.end_byte = offset + operation.length;
    if (alike && onward) {
        *to = LIVE_IO_ONWARD_MARK | times;
        return 1;
    }
    io->last.length = operation.length;
    if (alike &&
        !(offset >> (64 - LIVE_IO_LENGTH_BITS) | operation.length >> LIVE_IO_LENGTH_BITS)) {
        struct live_io_repeat repeat = {times, offset << LIVE_IO_LENGTH_BITS | operation.length};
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

/* Needs an acquired state with a chunk. */
PROBE_INLINE void event_append(struct io_thread *io, struct operation operation)
{
    struct live_io_chunk *chunk = io->chunk;
    uint32_t count = io->count;
    io->count = count += event_write(io, chunk->words + count, operation);
    if (UNLIKELY(live_io_chunk_is_full(count)))
        io->chunk = NULL;
    __atomic_store_n(&chunk->count, count, __ATOMIC_RELEASE);
}

/* An operation on file 0 is not recorded. */
void event_add(struct io_thread *io, struct operation operation);

/* The same for the usual case. Otherwise it does nothing, and returns false. */
PROBE_INLINE bool event_add_quickly(struct io_thread *io, struct operation operation)
{
    if (UNLIKELY(io->busy))
        return false;
    io_take(io);
    bool has_room = io->chunk;
    if (LIKELY(has_room))
        event_append(io, operation);
    io_release(io);
    return has_room;
}

#endif
