/* The table of descriptors. */
#include "probe/io/descriptor.h"

#include "probe/core/pool.h"
#include "probe/io/files.h"
#include "probe/io/libc.h"
#include "probe/io/paths.h"
#include "probe/io/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    CHECKS_A_SECOND = 10000
};

int64_t descriptor_position(int fd)
{
    return libc_raw(SYS_lseek, fd, 0, SEEK_CUR, 0);
}

uint64_t descriptor_trust(uint64_t now)
{
    return now + probe_ticks_per_second() / CHECKS_A_SECOND;
}

/* The entry for `fd`, to be changed; NULL in a child of vfork. */
static struct descriptor *own_entry(struct io_thread *io, int fd)
{
    struct io_process *process = io->process;
    unsigned page = (unsigned)fd / DESCRIPTORS_A_PAGE;
    if (page >= DESCRIPTOR_PAGES || io_in_vfork(io))
        return NULL;
    if (!descriptor_peek(io, fd)) {
        size_t bytes = DESCRIPTORS_A_PAGE * sizeof(struct descriptor);
        struct descriptor *none = NULL, *made = pool_take(bytes);
        if (!__atomic_compare_exchange_n(&process->pages[page], &none, made, false,
                                         __ATOMIC_RELEASE, __ATOMIC_RELAXED))
            pool_give_back(made, bytes);
        uint32_t end = __atomic_load_n(&process->page_end, __ATOMIC_RELAXED);
        while (end <= page && !__atomic_compare_exchange_n(&process->page_end, &end, page + 1, true,
                                                           __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            continue;
    }
    return descriptor_peek(io, fd);
}

static void set_origin(struct io_thread *io, struct descriptor *entry, uint32_t origin)
{
    entry->origin = origin;
    entry->file = origin && file_record(io, origin)->layer == IO_POSIX ? origin : 0;
    entry->unnamed = file_is_unnamed(io, origin);
    __atomic_store_n(&entry->state, origin ? DESCRIPTOR_RECORDED : DESCRIPTOR_IGNORED,
                     __ATOMIC_RELEASE);
}

/* The file that the kernel says `fd` leads to, or 0. */
static uint32_t file_behind(struct io_thread *io, int fd, struct file_name name, bool internal)
{
    struct io_thread *own = io_acquire(io);
    if (!own)
        return 0;
    enum path_verdict verdict =
        path_of_descriptor(own->path, fd) ? path_judge(own->path) : PATH_EXCLUDED;
    name.path = own->path;
    bool wanted = verdict == PATH_REQUESTED || (verdict == PATH_RECORDED && !internal);
    uint32_t file = wanted ? file_named(io, name) : 0;
    io_release(own);
    return file;
}

PROBE_SLOW struct descriptor *descriptor_identify(struct io_thread *io, int fd, enum io_layer layer)
{
    int64_t position = descriptor_position(fd);
    struct descriptor *entry = position == -EBADF ? NULL : own_entry(io, fd);
    if (!entry)
        return NULL;
    uint32_t origin = 0;
    if (position >= 0) {
        long flags = libc_raw(SYS_fcntl, fd, F_GETFL, 0, 0);
        bool internal = fd > STDERR_FILENO && io->thread->mpi_frame && !io->mpi_file_name;
        entry->appends = flags > 0 && flags & O_APPEND;
        entry->shared = true;
        origin = file_behind(io, fd, (struct file_name){layer, .important = true}, internal);
    }
    set_origin(io, entry, origin);
    return entry;
}

uint32_t descriptor_file(struct io_thread *io, struct descriptor *entry)
{
    uint32_t origin = entry ? entry->origin : 0;
    if (origin && !entry->file)
        entry->file = file_in_layer(io, origin, IO_POSIX, IO_FILE);
    return origin ? entry->file : 0;
}

/* These are other names of descriptors, so their text says nothing. */
static bool names_a_descriptor(const char *path)
{
    return strncmp(path, "/dev/std", 8) == 0 || strstr(path, "/fd/");
}

static bool plainly_excluded(const char *path)
{
    return *path == '/' && !strstr(path, "/..") && path_judge(path) == PATH_EXCLUDED &&
           !names_a_descriptor(path);
}

static uint32_t file_opened(struct io_thread *io, int fd, const struct opening *opening)
{
    bool temporary = (opening->flags & O_TMPFILE) == O_TMPFILE;
    const char *path = opening->path;
    if ((opening->flags & (O_DIRECTORY | O_PATH) && !temporary) ||
        (path && plainly_excluded(path)) || descriptor_position(fd) < 0)
        return 0;

    /* MPI reads its settings and maps shared memory. What is opened only to be written within an
     * MPI call is rather the report of a callback or of another tool. */
    bool internal = file_is_internal(io, path ? path : "") &&
                    (io->mpi_file_name || (opening->flags & O_ACCMODE) != O_WRONLY);
    uint32_t file = file_behind(io, fd, (struct file_name){opening->layer}, internal);
    if (!file && path && libc_raw(SYS_faccessat, AT_FDCWD, (long)"/proc/self", F_OK, 0) != 0)
        return file_at_path(io, opening->layer, opening->folder, path);
    return file;
}

struct descriptor *descriptor_opened(struct io_thread *io, int fd, struct opening opening)
{
    struct descriptor *entry = own_entry(io, fd);
    if (!entry)
        return NULL;
    bool appends = opening.flags & O_APPEND;
    *entry = (struct descriptor){.shared = appends, .appends = appends};
    set_origin(io, entry, file_opened(io, fd, &opening));
    if (entry->origin && !io->last_opened)
        io->last_opened = entry->origin;
    return entry;
}

uint32_t descriptor_duplicated(struct io_thread *io, int from, int to)
{
    struct descriptor *source = descriptor_peek(io, from);
    descriptor_forget(io, (unsigned)to, (unsigned)to);
    if (!source || source->state == DESCRIPTOR_UNKNOWN)
        return 0;
    source->shared = true;
    source->trusted_until = 0;
    struct descriptor *copy = own_entry(io, to);
    if (!copy)
        return 0;
    *copy = (struct descriptor){.shared = true, .appends = source->appends};
    set_origin(io, copy, descriptor_file(io, source));
    return copy->file;
}

void descriptor_forget(struct io_thread *io, unsigned first, unsigned last)
{
    unsigned end = __atomic_load_n(&io->process->page_end, __ATOMIC_RELAXED) * DESCRIPTORS_A_PAGE;
    bool own_table = false;
    for (unsigned fd = first; fd <= last && fd < end; fd++) {
        struct descriptor *entry = descriptor_peek(io, (int)fd);
        if (!entry || entry->state == DESCRIPTOR_UNKNOWN)
            continue;
        if (!own_table && io_in_vfork(io))
            return;
        own_table = true;
        if (entry->stream.followed && entry->stream.user == io)
            stream_settle(io, entry, (int)fd);
        *entry = (struct descriptor){0};
    }
}

PROBE_SLOW int64_t descriptor_ask_offset(struct io_thread *io, struct descriptor *entry, int fd,
                                         uint64_t length, uint64_t now)
{
    int64_t position = descriptor_position(fd);
    bool surprise = !entry->shared && position != entry->position + (int64_t)length;
    if (position == -ESPIPE || surprise) {
        if (io_in_vfork(io))
            return -1;
        struct file_name name = {IO_POSIX};
        set_origin(io, entry, position < 0 ? 0 : file_behind(io, fd, name, false));
        entry->shared = true;
    }
    entry->position = position;
    entry->user = io;
    entry->trusted_until = entry->shared ? 0 : descriptor_trust(now);
    return position >= (int64_t)length ? position - (int64_t)length : -1;
}

PROBE_SLOW void descriptor_weigh(struct io_thread *io, struct descriptor *entry, int fd,
                                 uint64_t length)
{
    if (entry->unnamed_bytes + length < LARGE_FILE_BYTES) {
        entry->unnamed_bytes += (uint32_t)length;
        return;
    }
    struct file_name name = {IO_POSIX, .important = true};
    uint32_t file = file_behind(io, fd, name, false);
    if (file)
        set_origin(io, entry, file);
    entry->unnamed = false;
    if (file && entry->stream.file && !file_is_unnamed(io, file)) {
        name = (struct file_name){IO_STDIO, IO_FILE, file_record(io, file)->names, NULL, true};
        entry->stream.file = file_named(io, name);
    }
}
