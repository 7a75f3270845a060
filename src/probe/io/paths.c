/* Paths, and the rules that choose among them. */
#include "probe/io/paths.h"

#include "base/hash.h"
#include "probe/io/libc.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Lists of patterns, with commas between them. docs/io-capture.md has these too. */
static const char system_paths[] =
    "/bin,/boot,/dev,/etc,/lib,/lib32,/lib64,/opt,/proc,/run,/sbin,/snap,/sys,/usr,/var,"
    "/memfd:*,/SYSV*,/anon_hugepage*,"
    "ompi.*.*/,openmpi-sessions-*/,pmix.*.*/,pmix_dstor_*/,prte.*.*/,prterun.*.*/,spmix_appdir_*/,"
    "/dev/shm/vader_segment.*,/dev/shm/sm_segment.*,/dev/shm/open_mpi.*,/dev/shm/osc_*,"
    "/dev/shm/mpich_*,/dev/shm/ucx_*,/dev/shm/psm*_shm*,/dev/shm/sem.*,/dev/shm/__KMP_*,"
    "mpich_shar_tmp*,pmix-gds-*,/tmp/ompi.*/";
static const char scratch_paths[] = "/dev/shm,/var/tmp,/run/media";

static char excluded[4096], included[4096];

static bool copy_rules(char *rules, size_t room, const char *variable)
{
    const char *value = getenv(variable);
    if (value && strlen(value) >= room)
        return false;
    if (value)
        memcpy(rules, value, strlen(value) + 1);
    return true;
}

bool paths_configure(void)
{
    bool copied = copy_rules(excluded, sizeof excluded, "SONDE_IO_EXCLUDE");
    return copy_rules(included, sizeof included, "SONDE_IO_INCLUDE") && copied;
}

/* Where a match that starts at `path` ends, or NULL. It ends with a whole name. A star stays
 * within one name, so only the latest one ever needs to take more. */
static const char *match_here(const char *pattern, const char *end, const char *path)
{
    const char *after_star = NULL, *resume = NULL;
    for (;;) {
        if (pattern == end && (!*path || *path == '/' || end[-1] == '/'))
            return path;
        if (pattern < end && *pattern == '*') {
            after_star = ++pattern;
            resume = path;
        } else if (pattern < end && *pattern == *path) {
            pattern++;
            path++;
        } else if (after_star && *resume && *resume != '/') {
            pattern = after_star;
            path = ++resume;
        } else {
            return NULL;
        }
    }
}

/* How far into the path the best of the patterns reaches, or 0. */
static size_t reach(const char *patterns, const char *path)
{
    size_t best = 0;
    for (const char *end; *patterns; patterns = *end ? end + 1 : end) {
        end = strchrnul(patterns, ',');
        bool anchored = *patterns == '/';
        for (const char *slash = path; slash && patterns < end;
             slash = anchored ? NULL : strchr(slash + 1, '/')) {
            const char *reached = match_here(patterns, end, anchored ? slash : slash + 1);
            if (reached && (size_t)(reached - path) > best)
                best = (size_t)(reached - path);
        }
    }
    return best;
}

enum path_verdict path_judge(const char *absolute)
{
    size_t out = reach(excluded, absolute), in = reach(included, absolute);
    if (out || in)
        return in > out ? PATH_REQUESTED : PATH_EXCLUDED;
    out = reach(system_paths, absolute);
    return out && out > reach(scratch_paths, absolute) ? PATH_EXCLUDED : PATH_RECORDED;
}

/* The kernel adds this to the name of a file that has been unlinked. */
static void drop_deleted_mark(char *path, size_t length)
{
    static const char mark[] = " (deleted)";
    size_t mark_length = sizeof mark - 1;
    if (length > mark_length && strcmp(path + length - mark_length, mark) == 0 &&
        libc_raw(SYS_faccessat, AT_FDCWD, (long)path, F_OK, 0) != 0)
        path[length - mark_length] = '\0';
}

bool path_of_descriptor(char *out, int fd)
{
    static const char folder[] = "/proc/self/fd/";
    char link[sizeof folder + 12];
    char *at = link + sizeof link;
    *--at = '\0';
    unsigned rest = (unsigned)fd;
    do
        *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    at = memcpy(at - (sizeof folder - 1), folder, sizeof folder - 1);

    long length = libc_raw(SYS_readlinkat, AT_FDCWD, (long)at, (long)out, PATH_MAX - 1);
    if (length <= 0 || *out != '/')
        return false;
    out[length] = '\0';
    drop_deleted_mark(out, (size_t)length);
    return true;
}

static bool path_of_folder(char *out, int folder)
{
    if (folder != AT_FDCWD)
        return path_of_descriptor(out, folder);
    return libc_raw(SYS_getcwd, (long)out, PATH_MAX, 0, 0) > 0 && *out == '/';
}

bool path_absolute(char *out, int folder, const char *path)
{
    size_t length = 0;
    if (*path != '/') {
        if (!path_of_folder(out, folder))
            return false;
        length = out[1] ? strlen(out) : 0;
    }
    for (const char *end; *path; path = *end ? end + 1 : end) {
        end = strchrnul(path, '/');
        size_t name_length = (size_t)(end - path);
        if (name_length == 2 && path[0] == '.' && path[1] == '.') {
            while (length && out[--length] != '/')
                continue;
        } else if (name_length > 1 || (name_length == 1 && *path != '.')) {
            if (length + 1 + name_length >= PATH_MAX)
                return false;
            out[length++] = '/';
            memcpy(out + length, path, name_length);
            length += name_length;
        }
    }
    if (!length)
        out[length++] = '/';
    out[length] = '\0';
    return true;
}

uint64_t path_name_hash(const char *path)
{
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != ':')
        name--;
    return hash_text(name) | 1;
}
