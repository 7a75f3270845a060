/* Wrappers of the calls that flush a file, or read or change what is known about it. */
#include "probe/io/call.h"
#include "probe/io/libc.h"

#include <fcntl.h>

#define ON_DESCRIPTOR(name, op, parameters, arguments)                                             \
    WRAPPER(int, name, parameters)                                                                 \
    {                                                                                              \
        struct io_call call = io_call_on(fd);                                                      \
        int result = NEXT(name) arguments;                                                         \
        io_call_done(&call, op, result != 0, -1);                                                  \
        return result;                                                                             \
    }

#define ON_PATH_AT(name, op, from, parameters, arguments)                                          \
    WRAPPER(int, name, parameters)                                                                 \
    {                                                                                              \
        struct io_call call = io_call_begin();                                                     \
        int result = NEXT(name) arguments;                                                         \
        io_call_path_done(&call, IO_POSIX, op, from, path, result != 0);                           \
        return result;                                                                             \
    }

#define ON_PATH(name, op, parameters, arguments)                                                   \
    ON_PATH_AT(name, op, AT_FDCWD, parameters, arguments)

/* With 64-bit offsets, these have a second name. */
#define AND_64(define, name, ...) define(name, __VA_ARGS__) define(name##64, __VA_ARGS__)

/* clang-format off */
ON_DESCRIPTOR(fsync, IO_FLUSH, (int fd), (fd))
ON_DESCRIPTOR(fdatasync, IO_FLUSH, (int fd), (fd))
ON_DESCRIPTOR(syncfs, IO_FLUSH, (int fd), (fd))
ON_DESCRIPTOR(sync_file_range, IO_FLUSH, (int fd, off_t at, off_t size, unsigned flags),
              (fd, at, size, flags))

AND_64(ON_DESCRIPTOR, fstat, IO_STAT, (int fd, void *out), (fd, out))
AND_64(ON_PATH, stat, IO_STAT, (const char *path, void *out), (path, out))
AND_64(ON_PATH, lstat, IO_STAT, (const char *path, void *out), (path, out))
AND_64(ON_PATH_AT, fstatat, IO_STAT, folder, (int folder, const char *path, void *out, int flags),
       (folder, path, out, flags))
ON_PATH_AT(statx, IO_STAT, folder,
           (int folder, const char *path, int flags, unsigned mask, void *out),
           (folder, path, flags, mask, out))

/* What programs built before glibc 2.33 call. */
AND_64(ON_DESCRIPTOR, __fxstat, IO_STAT, (int version, int fd, void *out), (version, fd, out))
AND_64(ON_PATH, __xstat, IO_STAT, (int version, const char *path, void *out), (version, path, out))
AND_64(ON_PATH, __lxstat, IO_STAT, (int version, const char *path, void *out), (version, path, out))
AND_64(ON_PATH_AT, __fxstatat, IO_STAT, folder,
       (int version, int folder, const char *path, void *out, int flags),
       (version, folder, path, out, flags))

ON_PATH(access, IO_STAT, (const char *path, int mode), (path, mode))
ON_PATH(eaccess, IO_STAT, (const char *path, int mode), (path, mode))
ON_PATH(euidaccess, IO_STAT, (const char *path, int mode), (path, mode))
ON_PATH_AT(faccessat, IO_STAT, folder, (int folder, const char *path, int mode, int flags),
           (folder, path, mode, flags))

AND_64(ON_DESCRIPTOR, ftruncate, IO_META, (int fd, off_t size), (fd, size))
AND_64(ON_DESCRIPTOR, fallocate, IO_META, (int fd, int mode, off_t at, off_t size),
       (fd, mode, at, size))
AND_64(ON_DESCRIPTOR, posix_fallocate, IO_META, (int fd, off_t at, off_t size), (fd, at, size))
AND_64(ON_PATH, truncate, IO_META, (const char *path, off_t size), (path, size))
ON_DESCRIPTOR(fchmod, IO_META, (int fd, mode_t mode), (fd, mode))
ON_PATH(chmod, IO_META, (const char *path, mode_t mode), (path, mode))
ON_PATH_AT(fchmodat, IO_META, folder, (int folder, const char *path, mode_t mode, int flags),
           (folder, path, mode, flags))
ON_PATH(unlink, IO_META, (const char *path), (path))
ON_PATH(remove, IO_META, (const char *path), (path))
ON_PATH(rmdir, IO_META, (const char *path), (path))
ON_PATH_AT(unlinkat, IO_META, folder, (int folder, const char *path, int flags),
           (folder, path, flags))
ON_PATH(mkdir, IO_META, (const char *path, mode_t mode), (path, mode))
ON_PATH_AT(mkdirat, IO_META, folder, (int folder, const char *path, mode_t mode),
           (folder, path, mode))

/* A renaming counts for the old name, and a link for the new one. */
ON_PATH(rename, IO_META, (const char *path, const char *to), (path, to))
ON_PATH_AT(renameat, IO_META, folder, (int folder, const char *path, int to_folder, const char *to),
           (folder, path, to_folder, to))
ON_PATH_AT(renameat2, IO_META, folder,
           (int folder, const char *path, int to_folder, const char *to, unsigned flags),
           (folder, path, to_folder, to, flags))
ON_PATH(link, IO_META, (const char *old, const char *path), (old, path))
ON_PATH_AT(linkat, IO_META, folder,
           (int old_folder, const char *old, int folder, const char *path, int flags),
           (old_folder, old, folder, path, flags))
ON_PATH(symlink, IO_META, (const char *old, const char *path), (old, path))
ON_PATH_AT(symlinkat, IO_META, folder, (const char *old, int folder, const char *path),
           (old, folder, path))
/* clang-format on */

WRAPPER(void *, opendir, (const char *path))
{
    struct io_call call = io_call_begin();
    void *folder = NEXT(opendir)(path);
    io_call_path_done(&call, IO_POSIX, IO_STAT, AT_FDCWD, path, !folder);
    return folder;
}
