/* Preloaded, it stands in for a slow file system. With SLOW_READS each pread takes 50 ms, and with
 * STUCK_RENAME a rename says "renaming" and never returns. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset)
{
    if (getenv("SLOW_READS"))
        usleep(50000);
    return syscall(SYS_pread64, fd, buf, nbytes, offset);
}

int rename(const char *old, const char *new)
{
    if (!getenv("STUCK_RENAME"))
        return renameat2(AT_FDCWD, old, AT_FDCWD, new, 0);
    dprintf(STDOUT_FILENO, "renaming\n");
    for (;;)
        pause();
}
