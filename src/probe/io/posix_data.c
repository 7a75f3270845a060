/* Wrappers of the calls that move bytes through a descriptor or seek in it. */
#include "probe/io/call.h"
#include "probe/io/libc.h"

#include <aio.h>
#include <stdarg.h>
#include <sys/uio.h>

#define TRANSFER(name, op, where, parameters, arguments)                                           \
    WRAPPER(ssize_t, name, parameters)                                                             \
    {                                                                                              \
        struct io_call call = io_call_on(fd);                                                      \
        return io_call_transferred(&call, op, where, NEXT(name) arguments);                        \
    }

#define PLAIN(name, op)                                                                            \
    TRANSFER(name, op, AT_POSITION, (int fd, void *data, size_t size), (fd, data, size))
#define PLAIN_AT(name, op)                                                                         \
    TRANSFER(name, op, at, (int fd, void *data, size_t size, off_t at), (fd, data, size, at))
#define CHECKED_AT(name)                                                                           \
    TRANSFER(name, IO_READ, at, (int fd, void *data, size_t size, off_t at, size_t room),          \
             (fd, data, size, at, room))
#define VECTOR(name, op)                                                                           \
    TRANSFER(name, op, AT_POSITION, (int fd, const void *parts, int count), (fd, parts, count))
#define VECTOR_AT(name, op)                                                                        \
    TRANSFER(name, op, at, (int fd, const void *parts, int count, off_t at), (fd, parts, count, at))
#define VECTOR_FLAGS(name, op)                                                                     \
    TRANSFER(name, op, offset_with_flags(at, flags),                                               \
             (int fd, const void *parts, int count, off_t at, int flags),                          \
             (fd, parts, count, at, flags))

/* RWF_APPEND overrides the offset; any negative one but AT_POSITION reads as unknown. */
static int64_t offset_with_flags(off_t at, int flags)
{
    const int append = 0x10;
    return at != AT_POSITION && flags & append ? -2 : at;
}

PLAIN(read, IO_READ)
PLAIN(__read, IO_READ)
PLAIN(write, IO_WRITE)
PLAIN(__write, IO_WRITE)
PLAIN_AT(pread, IO_READ)
PLAIN_AT(pread64, IO_READ)
PLAIN_AT(__pread64, IO_READ)
PLAIN_AT(pwrite, IO_WRITE)
PLAIN_AT(pwrite64, IO_WRITE)
PLAIN_AT(__pwrite64, IO_WRITE)
TRANSFER(__read_chk, IO_READ, AT_POSITION, (int fd, void *data, size_t size, size_t room),
         (fd, data, size, room))
CHECKED_AT(__pread_chk)
CHECKED_AT(__pread64_chk)
VECTOR(readv, IO_READ)
VECTOR(writev, IO_WRITE)
VECTOR_AT(preadv, IO_READ)
VECTOR_AT(preadv64, IO_READ)
VECTOR_AT(pwritev, IO_WRITE)
VECTOR_AT(pwritev64, IO_WRITE)
VECTOR_FLAGS(preadv2, IO_READ)
VECTOR_FLAGS(preadv64v2, IO_READ)
VECTOR_FLAGS(pwritev2, IO_WRITE)
VECTOR_FLAGS(pwritev64v2, IO_WRITE)

/* Printing to a descriptor writes at once, so it counts as POSIX. */

WRAPPER(int, vdprintf, (int fd, const char *format, va_list values))
{
    struct io_call call = io_call_on(fd);
    int length = NEXT(vdprintf)(fd, format, values);
    return (int)io_call_transferred(&call, IO_WRITE, AT_POSITION, length);
}

WRAPPER(int, __vdprintf_chk, (int fd, int level, const char *format, va_list values))
{
    struct io_call call = io_call_on(fd);
    int length = NEXT(__vdprintf_chk)(fd, level, format, values);
    return (int)io_call_transferred(&call, IO_WRITE, AT_POSITION, length);
}

VARIADIC(dprintf, (int fd, const char *format, ...), wrap_vdprintf(fd, format, values))
VARIADIC(__dprintf_chk, (int fd, int level, const char *format, ...),
         wrap___vdprintf_chk(fd, level, format, values))

/* Copies within the kernel. */

/* The kernel has moved `*at` past the bytes. After a failure, it may be a bad pointer. */
static int64_t offset_before(const off_t *at, ssize_t result)
{
    if (!at)
        return AT_POSITION;
    return result < 0 ? -2 : *at - result;
}

/* A read and a write, with half of the time each if both are recorded. */
static ssize_t copied(struct io_call *from, const off_t *from_at, struct io_call *to,
                      const off_t *to_at, ssize_t result)
{
    uint64_t ended = from->entry || to->entry ? probe_now() : 0, read_ended = ended;
    if (from->entry && to->entry)
        read_ended = to->began += (ended - to->began) / 2;
    if (from->entry)
        io_call_moved(*from, IO_READ, offset_before(from_at, result), result, read_ended);
    if (to->entry)
        io_call_moved(*to, IO_WRITE, offset_before(to_at, result), result, ended);
    return result;
}

/* The kernel counts these as read and as written, but not what splice moves. */
static ssize_t counted_twice(struct io_thread *io, ssize_t result)
{
    if (io && result > 0) {
        io_saw(io, IO_READ, (uint64_t)result);
        io_saw(io, IO_WRITE, (uint64_t)result);
    }
    return result;
}

WRAPPER(ssize_t, copy_file_range,
        (int in, off_t *in_at, int out, off_t *out_at, size_t size, unsigned flags))
{
    struct io_call from = io_call_on(in), to = io_call_on(out);
    ssize_t result = NEXT(copy_file_range)(in, in_at, out, out_at, size, flags);
    return counted_twice(to.io, copied(&from, in_at, &to, out_at, result));
}

WRAPPER(ssize_t, splice,
        (int in, off_t *in_at, int out, off_t *out_at, size_t size, unsigned flags))
{
    struct io_call from = io_call_on(in), to = io_call_on(out);
    return copied(&from, in_at, &to, out_at, NEXT(splice)(in, in_at, out, out_at, size, flags));
}

#define SENDFILE(name)                                                                             \
    WRAPPER(ssize_t, name, (int out, int in, off_t *in_at, size_t size))                           \
    {                                                                                              \
        struct io_call from = io_call_on(in), to = io_call_on(out);                                \
        ssize_t result = NEXT(name)(out, in, in_at, size);                                         \
        return counted_twice(to.io, copied(&from, in_at, &to, NULL, result));                      \
    }

SENDFILE(sendfile)
SENDFILE(sendfile64)

/* Asynchronous I/O, which the C library's own threads carry out unseen. The request is copied
 * first, since one of them may complete it, and its owner free it, before the call returns. */

#if __GLIBC_PREREQ(2, 34) /* before, these are in librt, which may be loaded too late */
static int started(const struct io_call *call, enum io_op op, int64_t at, size_t size, int result)
{
    uint64_t ended = probe_now(), length = result == 0 ? size : 0;
    if (!call->io)
        return result;
    io_saw(call->io, op, length);
    uint32_t flags = io_nesting(call->io) | IO_NONBLOCKING | (result == 0 ? 0 : IO_FAILED);
    event_add(call->io, (struct operation){descriptor_file(call->io, call->entry), op, flags,
                                           call->began, ended, at, length});
    return result;
}

#define ASYNCHRONOUS(name, op)                                                                     \
    WRAPPER(int, name, (struct aiocb * request))                                                   \
    {                                                                                              \
        struct aiocb asked = *request;                                                             \
        struct io_call call = io_call_on(asked.aio_fildes);                                        \
        return started(&call, op, asked.aio_offset, asked.aio_nbytes, NEXT(name)(request));        \
    }

ASYNCHRONOUS(aio_read, IO_READ)
ASYNCHRONOUS(aio_read64, IO_READ)
ASYNCHRONOUS(aio_write, IO_WRITE)
ASYNCHRONOUS(aio_write64, IO_WRITE)
#endif

/* Seeking. */

static off_t sought(const struct io_call *call, off_t result)
{
    if (call->entry && result >= 0)
        call->entry->position = result;
    io_call_done(call, IO_SEEK, result < 0, result);
    return result;
}

#define SEEK(name)                                                                                 \
    WRAPPER(off_t, name, (int fd, off_t offset, int whence))                                       \
    {                                                                                              \
        struct io_call call = io_call_on(fd);                                                      \
        return sought(&call, NEXT(name)(fd, offset, whence));                                      \
    }

SEEK(lseek)
SEEK(lseek64)
SEEK(__lseek)
