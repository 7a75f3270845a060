/* The I/O layer's start and end in a process, with the kernel's byte counts at both. */
#include "probe/io/libc.h"
#include "probe/io/paths.h"
#include "probe/io/stream.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>

static uint64_t number_after(const char *text, const char *key)
{
    const char *at = strstr(text, key);
    uint64_t number = 0;
    for (at = at ? at + strlen(key) : ""; *at >= '0' && *at <= '9'; at++)
        number = number * 10 + (uint64_t)(*at - '0');
    return number;
}

/* Reading the counts adds `*own_bytes` to them. */
static enum live_io_scope read_kernel_counts(const struct io_thread *io,
                                             struct live_io_bytes *counts, uint64_t *own_bytes)
{
    struct rusage children = {0};
    libc_raw(SYS_getrusage, RUSAGE_CHILDREN, (long)&children, 0, 0);
    bool alone = children.ru_minflt == 0;
    if (!alone && !io->live->main_thread)
        return LIVE_IO_NO_SCOPE;
    const char *path = alone ? "/proc/self/io" : "/proc/thread-self/io";
    long fd = libc_raw(SYS_openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC, 0);
    if (fd < 0)
        return LIVE_IO_NO_SCOPE;
    char text[256];
    long length = libc_raw(SYS_read, fd, (long)text, sizeof text - 1, 0);
    libc_raw(SYS_close, fd, 0, 0, 0);
    if (length <= 0)
        return LIVE_IO_NO_SCOPE;
    text[length] = '\0';
    *counts = (struct live_io_bytes){number_after(text, "rchar: "), number_after(text, "wchar: ")};
    *own_bytes = (uint64_t)length;
    return alone ? LIVE_IO_ALL_THREADS : LIVE_IO_MAIN_THREAD;
}

/* Until now, wrappers have only forwarded. */
__attribute__((constructor(210))) static void start(void)
{
    static bool said;
    libc_resolve(); /* now, since a fork's child may find the loader's lock held */
    probe_start();
    if (!probe_recording())
        return;
    const char *wanted = getenv("SONDE_IO");
    if (wanted && strcmp(wanted, "0") == 0) {
        segment_gap(&said, "io", "turned off with --no-io");
        return;
    }
    if (!paths_configure())
        segment_gap(&said, "io rules", "--io-include or --io-exclude is too long, and unused");
    io_enabled = true;

    struct io_thread *io = io_thread();
    struct live_io_process *live = io ? io->process->live : NULL;
    uint64_t own_bytes;
    if (live && read_kernel_counts(io, &live->at_start, &own_bytes)) {
        live->at_start.read += own_bytes;
        __atomic_store_n(&live->start_known, 1, __ATOMIC_RELEASE);
    }
}

/* Comes before the core's destructor, and before stdio writes what is left in its buffers. */
__attribute__((destructor(210))) static void finish(void)
{
    struct io_thread *io = io_thread();
    if (!io || io_in_vfork(io))
        return;
    struct live_io_process *live = io->process->live;
    uint64_t own_bytes = 0, waiting = stream_settle_all(io, true);
    stream_mark_all(io);
    enum live_io_scope scope = read_kernel_counts(io, &live->at_exit, &own_bytes);
    live->at_exit.written += waiting;
    __atomic_store_n(&live->exit_scope, scope, __ATOMIC_RELEASE);
}
