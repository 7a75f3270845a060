/* Following a stdio stream through a wrapped call.
 *
 * putc_unlocked and getc_unlocked are inlined into programs, and plain putc and getc cost less than
 * a clock read. So characters are not counted one by one: each wrapped call marks where it left the
 * buffer's pointers, and the next one gathers what has moved since. Those pointers are part of
 * glibc's ABI. Once a second thread uses a stream, marks would race, and calls count one by one. */
#ifndef SONDE_PROBE_IO_STREAM_H
#define SONDE_PROBE_IO_STREAM_H

#include "probe/io/descriptor.h"

/* Bits of FILE's _flags. */
enum {
    STREAM_IN_BACKUP = 0x100,
    STREAM_LINE_BUFFERED = 0x200,
    STREAM_PUTTING = 0x800,
    STREAM_HAS_DESCRIPTOR = 0x2000,
};

struct stream_call {
    struct io_thread *io;
    struct descriptor *entry; /* NULL: only forward */
    FILE *handle;
    int fd;
    uint64_t began;
    uint64_t gathered;

    /* For stream_scanned. */
    const char *read_from, *read_end;
    uint64_t buffer_start;
};

/* Its descriptor, or -1 for a stream in memory. */
PROBE_INLINE int stream_fd(const FILE *handle)
{
    return handle && handle->_flags & STREAM_HAS_DESCRIPTOR ? handle->_fileno : -1;
}

/* Whether a character that stays within the buffer needs no counting now. */
PROBE_INLINE bool stream_gathers(const FILE *handle)
{
    struct io_thread *io = io_thread();
    const struct descriptor *entry = io ? descriptor_peek(io, stream_fd(handle)) : NULL;
    if (!entry)
        return !io || stream_fd(handle) < 0;
    return entry->stream.handle == handle && entry->stream.user == io && entry->stream.marked;
}

void stream_begin(struct stream_call *call, FILE *handle);

/* For a call that reads or writes one character, which takes those gathered into its own event. */
void stream_begin_character(struct stream_call *call, FILE *handle, enum io_op op);
void stream_begin_scan(struct stream_call *call, FILE *handle);

/* Each begun call is ended by one of these. */
void stream_moved(struct stream_call *call, enum io_op op, uint64_t length, bool failed);
void stream_scanned(struct stream_call *call);
void stream_done(struct stream_call *call, enum io_op op, bool failed);

/* Enters a stream that has just been opened on `entry`, and returns its file. */
uint32_t stream_opened(struct io_thread *io, struct descriptor *entry, FILE *handle);

/* Counts what has been gathered. The stream is then unmarked until its next wrapped call. */
void stream_settle(struct io_thread *io, struct descriptor *entry, int fd);

/* Marks a settled stream again. Takes NULL. */
void stream_mark(struct stream *stream);

/* Settles this thread's streams, or all. Returns the bytes that wait in their buffers. */
uint64_t stream_settle_all(struct io_thread *io, bool of_any_thread);

/* Marks this thread's streams again, after a call that flushed them all. */
void stream_mark_all(struct io_thread *io);

#endif
