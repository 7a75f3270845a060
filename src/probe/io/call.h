/* One call of the C library on its way through a wrapper, on a descriptor or on a path.
 *
 * A wrapper begins a call, makes the real one, and ends the call. Nothing is held in between, and
 * errno is kept. The budget for a read or write is two clock reads and one event. */
#ifndef SONDE_PROBE_IO_CALL_H
#define SONDE_PROBE_IO_CALL_H

#include "probe/io/descriptor.h"
#include "probe/io/event.h"

#include <sys/types.h>

enum {
    AT_POSITION = -1 /* as an offset: the descriptor's own */
};

struct io_call {
    struct io_thread *io;     /* NULL: only forward */
    struct descriptor *entry; /* NULL unless it is a recorded descriptor */
    int fd;
    uint64_t began;
};

PROBE_INLINE struct io_call io_call_on(int fd)
{
    struct io_call call = {io_thread(), NULL, fd};
    struct descriptor *entry = LIKELY(call.io) ? descriptor_find(call.io, fd, IO_POSIX) : NULL;
    if (LIKELY(entry) && LIKELY(entry->state == DESCRIPTOR_RECORDED)) {
        call.entry = entry;
        call.began = probe_now();
    }
    return call;
}

/* Makes the event of a read or a write on a recorded descriptor. */
void io_call_moved(struct io_call call, enum io_op op, int64_t offset, ssize_t result,
                   uint64_t ended);

/* The same for the usual case. Otherwise it does nothing, and returns false. */
PROBE_INLINE bool io_call_moved_quickly(const struct io_call *call, enum io_op op, int64_t offset,
                                        ssize_t result, uint64_t ended)
{
    struct io_thread *io = call->io;
    struct descriptor *entry = call->entry;
    bool at_position = offset == AT_POSITION;
    if (UNLIKELY(result < 0) || UNLIKELY(entry->unnamed) || UNLIKELY(!entry->file) ||
        (at_position ? UNLIKELY(!descriptor_is_trusted(entry, io, ended))
                     : UNLIKELY(entry->appends)))
        return false;
    struct operation operation = {entry->file,     op,    io_nesting(io),
                                  call->began,     ended, at_position ? entry->position : offset,
                                  (uint64_t)result};
    if (UNLIKELY(!event_add_quickly(io, operation)))
        return false;
    if (at_position)
        entry->position += result;
    return true;
}

/* Ends a read or a write, and returns `result`. */
PROBE_INLINE ssize_t io_call_transferred(const struct io_call *call, enum io_op op, int64_t offset,
                                         ssize_t result)
{
    if (LIKELY(call->entry)) {
        uint64_t ended = probe_now();
        if (UNLIKELY(!io_call_moved_quickly(call, op, offset, result, ended)))
            io_call_moved((struct io_call){call->io, call->entry, call->fd, call->began}, op,
                          offset, result, ended);
    }
    if (LIKELY(call->io) && LIKELY(result > 0))
        io_saw(call->io, op, (uint64_t)result);
    return result;
}

/* Ends any other call on a descriptor. `offset` is where a seek led, or -1. */
void io_call_done(const struct io_call *call, enum io_op op, bool failed, int64_t offset);

/* Begins a call that has no descriptor yet. */
struct io_call io_call_begin(void);

/* Ends a call on a path. With an empty path, it was a call on `folder` itself. */
void io_call_path_done(const struct io_call *call, enum io_layer layer, enum io_op op, int folder,
                       const char *path, bool failed);

/* Ends an open, and returns `fd`, which is negative if it failed. */
int io_call_opened(const struct io_call *call, int folder, const char *path, int flags, int fd);

#endif
