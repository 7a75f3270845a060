/* An allocator to preload that opens and reads a file while it holds its lock, as jemalloc and
 * tcmalloc do when they start. A tool that allocates inside its `open` re-enters it; that would be
 * a deadlock, and here ends the process with status 98. */
#include <fcntl.h>
#include <stddef.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's own names */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *malloc(size_t size);
void *calloc(size_t count, size_t size);

static _Thread_local int locked __attribute__((tls_model("initial-exec")));
static _Thread_local unsigned allocations __attribute__((tls_model("initial-exec")));

static void read_settings_under_lock(void)
{
    char setting;

    if (locked)
        _exit(98);
    if (allocations++ % 1000 != 0)
        return;
    locked = 1;
    int file = open("/proc/sys/vm/overcommit_memory", O_RDONLY);
    if (file >= 0) {
        if (read(file, &setting, 1) != 1)
            _exit(97);
        close(file);
    }
    locked = 0;
}

void *malloc(size_t size)
{
    read_settings_under_lock();
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    read_settings_under_lock();
    return __libc_calloc(count, size);
}
