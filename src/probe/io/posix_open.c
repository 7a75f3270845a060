/* Wrappers of the calls that make, duplicate and close descriptors. */
#include "probe/io/call.h"
#include "probe/io/libc.h"

#include <dirent.h>
#include <fcntl.h>

enum {
    CLOSE_RANGE_ONLY_MARKS = 1 << 2 /* CLOSE_RANGE_CLOEXEC */
};

static mode_t mode_of(int flags, va_list values)
{
    bool given = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
    return given ? va_arg(values, mode_t) : 0;
}

#define OPEN(name, from, flags, parameters, arguments)                                             \
    WRAPPER(int, name, parameters)                                                                 \
    {                                                                                              \
        struct io_call call = io_call_begin();                                                     \
        return io_call_opened(&call, from, path, flags, NEXT(name) arguments);                     \
    }

#define OPEN_WITH_MODE(name, from, parameters, arguments)                                          \
    WRAPPER(int, name, parameters)                                                                 \
    {                                                                                              \
        va_list values;                                                                            \
        va_start(values, flags);                                                                   \
        mode_t mode = mode_of(flags, values);                                                      \
        va_end(values);                                                                            \
        struct io_call call = io_call_begin();                                                     \
        return io_call_opened(&call, from, path, flags, NEXT(name) arguments);                     \
    }

#define OPEN_HERE(name)                                                                            \
    OPEN_WITH_MODE(name, AT_FDCWD, (const char *path, int flags, ...), (path, flags, mode))
#define OPEN_AT(name)                                                                              \
    OPEN_WITH_MODE(name, folder, (int folder, const char *path, int flags, ...),                   \
                   (folder, path, flags, mode))

OPEN_HERE(open)
OPEN_HERE(open64)
OPEN_HERE(__open)
OPEN_HERE(__open64)
OPEN_AT(openat)
OPEN_AT(openat64)
OPEN(__open_2, AT_FDCWD, flags, (const char *path, int flags), (path, flags))
OPEN(__open64_2, AT_FDCWD, flags, (const char *path, int flags), (path, flags))
OPEN(__openat_2, folder, flags, (int folder, const char *path, int flags), (folder, path, flags))
OPEN(__openat64_2, folder, flags, (int folder, const char *path, int flags), (folder, path, flags))
OPEN(creat, AT_FDCWD, O_WRONLY, (const char *path, mode_t mode), (path, mode))
OPEN(creat64, AT_FDCWD, O_WRONLY, (const char *path, mode_t mode), (path, mode))
OPEN(mkstemp, AT_FDCWD, O_RDWR, (char *path), (path))
OPEN(mkstemp64, AT_FDCWD, O_RDWR, (char *path), (path))
OPEN(mkstemps, AT_FDCWD, O_RDWR, (char *path, int suffix), (path, suffix))
OPEN(mkstemps64, AT_FDCWD, O_RDWR, (char *path, int suffix), (path, suffix))
OPEN(mkostemp, AT_FDCWD, flags | O_RDWR, (char *path, int flags), (path, flags))
OPEN(mkostemp64, AT_FDCWD, flags | O_RDWR, (char *path, int flags), (path, flags))
OPEN(mkostemps, AT_FDCWD, flags | O_RDWR, (char *path, int suffix, int flags),
     (path, suffix, flags))
OPEN(mkostemps64, AT_FDCWD, flags | O_RDWR, (char *path, int suffix, int flags),
     (path, suffix, flags))

/* Duplicating. */

static int duplicated(const struct io_call *call, int from, int to)
{
    if (!call->io || to < 0 || to == from)
        return to;
    uint64_t ended = probe_now();
    uint32_t file = descriptor_duplicated(call->io, from, to);
    event_add(call->io,
              (struct operation){file, IO_OPEN, io_nesting(call->io), call->began, ended, -1});
    return to;
}

#define DUPLICATE(name, parameters, arguments)                                                     \
    WRAPPER(int, name, parameters)                                                                 \
    {                                                                                              \
        struct io_call call = io_call_begin();                                                     \
        return duplicated(&call, fd, NEXT(name) arguments);                                        \
    }

DUPLICATE(dup, (int fd), (fd))
DUPLICATE(dup2, (int fd, int to), (fd, to))
DUPLICATE(__dup2, (int fd, int to), (fd, to))
DUPLICATE(dup3, (int fd, int to, int flags), (fd, to, flags))

static int control(int (*next)(int, int, ...), int fd, int command, void *argument)
{
    if (command != F_DUPFD && command != F_DUPFD_CLOEXEC && command != F_SETFL)
        return next(fd, command, argument);
    struct io_call call = io_call_begin();
    int result = next(fd, command, argument);
    if (command != F_SETFL)
        return duplicated(&call, fd, result);
    struct descriptor *entry = call.io && result == 0 ? descriptor_peek(call.io, fd) : NULL;
    if (entry) {
        entry->appends = (uintptr_t)argument & O_APPEND;
        entry->shared |= entry->appends;
        entry->trusted_until = 0;
    }
    return result;
}

/* As in the C library, the third argument is taken as a word whether or not there is one. */
#define CONTROL(name)                                                                              \
    WRAPPER(int, name, (int fd, int command, ...))                                                 \
    {                                                                                              \
        va_list values;                                                                            \
        va_start(values, command);                                                                 \
        void *argument = va_arg(values, void *);                                                   \
        va_end(values);                                                                            \
        return control(NEXT(name), fd, command, argument);                                         \
    }

CONTROL(fcntl)
CONTROL(fcntl64)
CONTROL(__fcntl)

/* Closing. A descriptor that was never used is not identified just to be closed. */

static int close_with(int (*next)(int), int fd)
{
    struct io_thread *io = io_thread();
    struct descriptor *entry = io ? descriptor_peek(io, fd) : NULL;
    if (!entry || entry->state == DESCRIPTOR_UNKNOWN)
        return next(fd);
    struct operation operation = {descriptor_file(io, entry), IO_CLOSE, .offset = -1};
    descriptor_forget(io, (unsigned)fd, (unsigned)fd);
    if (!operation.file || entry->state != DESCRIPTOR_UNKNOWN) /* kept, in a child of vfork */
        return next(fd);
    operation.began = probe_now();
    int result = next(fd);
    operation.ended = probe_now();
    operation.flags = io_nesting(io) | (result == 0 ? 0 : IO_FAILED);
    event_add(io, operation);
    return result;
}

WRAPPER(int, close, (int fd))
{
    return close_with(NEXT(close), fd);
}

WRAPPER(int, __close, (int fd))
{
    return close_with(NEXT(__close), fd);
}

static void forget(unsigned first, unsigned last)
{
    struct io_thread *io = io_thread();
    if (io)
        descriptor_forget(io, first, last);
}

WRAPPER(int, close_range, (unsigned first, unsigned last, int flags))
{
    if (!(flags & CLOSE_RANGE_ONLY_MARKS))
        forget(first, last);
    return NEXT(close_range)(first, last, flags);
}

WRAPPER(void, closefrom, (int first))
{
    forget(first > 0 ? (unsigned)first : 0, UINT_MAX);
    NEXT(closefrom)(first);
}

WRAPPER(int, closedir, (DIR * folder))
{
    int fd = folder ? dirfd(folder) : -1;
    forget((unsigned)fd, (unsigned)fd);
    return NEXT(closedir)(folder);
}
