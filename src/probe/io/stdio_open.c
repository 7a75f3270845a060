/* Wrappers of the stdio calls that open, close, flush and seek. */
#include "probe/io/call.h"
#include "probe/io/libc.h"
#include "probe/io/stream.h"

#include <fcntl.h>
#include <string.h>

static int flags_of(const char *mode)
{
    int access = strchr(mode, '+') ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
    return access | (*mode == 'a' ? O_APPEND : 0);
}

static void count_open(const struct io_call *call, struct descriptor *entry, FILE *handle,
                       uint64_t ended)
{
    if (!entry)
        return;
    uint32_t file = stream_opened(call->io, entry, handle);
    event_add(call->io,
              (struct operation){file, IO_OPEN, io_nesting(call->io), call->began, ended, -1});
}

static FILE *opened(const struct io_call *call, const char *path, const char *mode, FILE *handle)
{
    if (!handle) {
        io_call_path_done(call, IO_STDIO, IO_OPEN, AT_FDCWD, path, true);
    } else if (call->io) {
        uint64_t ended = probe_now();
        struct opening opening = {IO_STDIO, AT_FDCWD, path, flags_of(mode)};
        count_open(call, descriptor_opened(call->io, stream_fd(handle), opening), handle, ended);
    }
    return handle;
}

#define OPEN(name, path, mode, parameters, arguments)                                              \
    WRAPPER(FILE *, name, parameters)                                                              \
    {                                                                                              \
        struct io_call call = io_call_begin();                                                     \
        return opened(&call, path, mode, NEXT(name) arguments);                                    \
    }

OPEN(fopen, path, mode, (const char *path, const char *mode), (path, mode))
OPEN(fopen64, path, mode, (const char *path, const char *mode), (path, mode))
OPEN(tmpfile, NULL, "w+", (void), ())
OPEN(tmpfile64, NULL, "w+", (void), ())

WRAPPER(FILE *, fdopen, (int fd, const char *mode))
{
    struct io_call call = io_call_begin();
    FILE *handle = NEXT(fdopen)(fd, mode);
    if (handle && call.io) {
        uint64_t ended = probe_now();
        struct descriptor *entry = descriptor_find(call.io, fd, IO_STDIO);
        if (entry && *mode == 'a')
            entry->appends = entry->shared = true;
        count_open(&call, entry, handle, ended);
    }
    return handle;
}

/* Forgets the stream's descriptor, which stdio closes unseen, and begins the closing's event. */
static struct operation closing(struct io_thread *io, FILE *handle)
{
    struct operation operation = {.op = IO_CLOSE, .offset = -1};
    int fd = stream_fd(handle);
    struct descriptor *entry = io ? descriptor_peek(io, fd) : NULL;
    if (!entry)
        return operation;
    if (entry->stream.handle == handle) {
        stream_settle(io, entry, fd);
        operation.file = entry->stream.file;
        if (!(handle->_flags & STREAM_PUTTING)) /* read ahead in vain, but not unseen */
            io_saw(io, IO_READ, (uint64_t)(handle->_IO_read_end - handle->_IO_read_ptr));
    }
    descriptor_forget(io, (unsigned)fd, (unsigned)fd);
    operation.flags = io_nesting(io);
    operation.began = operation.ended = probe_now();
    return operation;
}

static int close_with(int (*next)(FILE *), FILE *handle)
{
    struct io_thread *io = io_thread();
    struct operation operation = closing(io, handle);
    int result = next(handle);
    if (operation.file) {
        operation.ended = probe_now();
        operation.flags |= result == 0 ? 0 : IO_FAILED;
        event_add(io, operation);
    }
    return result;
}

WRAPPER(int, fclose, (FILE * handle))
{
    return close_with(NEXT(fclose), handle);
}

WRAPPER(int, pclose, (FILE * handle))
{
    return close_with(NEXT(pclose), handle);
}

WRAPPER(int, endmntent, (FILE * handle))
{
    struct io_thread *io = io_thread();
    closing(io, handle);
    return NEXT(endmntent)(handle);
}

#define REOPEN(name)                                                                               \
    WRAPPER(FILE *, name, (const char *path, const char *mode, FILE *handle))                      \
    {                                                                                              \
        struct io_call call = io_call_begin();                                                     \
        event_add(call.io, closing(call.io, handle));                                              \
        return opened(&call, path, mode, NEXT(name)(path, mode, handle));                          \
    }

REOPEN(freopen)
REOPEN(freopen64)

/* Flushing all streams belongs to no file, so it has no event. */
static int flush_with(int (*next)(FILE *), FILE *handle)
{
    struct stream_call call;
    stream_begin(&call, handle);
    if (call.io && !handle)
        stream_settle_all(call.io, false);
    int result = next(handle);
    if (call.io && !handle)
        stream_mark_all(call.io);
    stream_done(&call, IO_FLUSH, result != 0);
    return result;
}

WRAPPER(int, fflush, (FILE * handle))
{
    return flush_with(NEXT(fflush), handle);
}

WRAPPER(int, fflush_unlocked, (FILE * handle))
{
    return flush_with(NEXT(fflush_unlocked), handle);
}

/* This closes nothing: it flushes every stream and takes away its buffer. */
WRAPPER(int, fcloseall, (void))
{
    struct io_thread *io = io_thread();
    if (io)
        stream_settle_all(io, false);
    return NEXT(fcloseall)();
}

/* These empty or replace the buffer, so the characters gathered there are counted first. */
static struct stream *settled(FILE *handle)
{
    struct io_thread *io = io_thread();
    struct descriptor *entry = io ? descriptor_peek(io, stream_fd(handle)) : NULL;
    if (!entry || entry->stream.handle != handle || entry->stream.user != io)
        return NULL;
    stream_settle(io, entry, stream_fd(handle));
    return &entry->stream;
}

WRAPPER(int, setvbuf, (FILE * handle, char *buffer, int mode, size_t size))
{
    struct stream *stream = settled(handle);
    int result = NEXT(setvbuf)(handle, buffer, mode, size);
    stream_mark(stream);
    return result;
}

#define REBUFFER(name, parameters, arguments)                                                      \
    WRAPPER(void, name, parameters)                                                                \
    {                                                                                              \
        struct stream *stream = settled(handle);                                                   \
        NEXT(name) arguments;                                                                      \
        stream_mark(stream);                                                                       \
    }

REBUFFER(setbuf, (FILE * handle, char *buffer), (handle, buffer))
REBUFFER(setbuffer, (FILE * handle, char *buffer, size_t size), (handle, buffer, size))

#define SEEK(name, parameters, arguments)                                                          \
    WRAPPER(int, name, parameters)                                                                 \
    {                                                                                              \
        struct stream_call call;                                                                   \
        stream_begin(&call, handle);                                                               \
        int result = NEXT(name) arguments;                                                         \
        stream_done(&call, IO_SEEK, result != 0);                                                  \
        return result;                                                                             \
    }

SEEK(fseek, (FILE * handle, long offset, int whence), (handle, offset, whence))
SEEK(fseeko, (FILE * handle, off_t offset, int whence), (handle, offset, whence))
SEEK(fseeko64, (FILE * handle, off_t offset, int whence), (handle, offset, whence))
SEEK(fsetpos, (FILE * handle, const void *position), (handle, position))
SEEK(fsetpos64, (FILE * handle, const void *position), (handle, position))

WRAPPER(void, rewind, (FILE * handle))
{
    struct stream_call call;
    stream_begin(&call, handle);
    NEXT(rewind)(handle);
    stream_done(&call, IO_SEEK, false);
}
