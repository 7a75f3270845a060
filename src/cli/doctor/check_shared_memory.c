/* Whether a probe can make the memory that it shares with the agent. */
#include "cli/doctor/doctor.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    TRIED_BYTES = 1 << 20
};

/* 0, or the error. */
static int try_mapping(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < TRIED_BYTES)
        return EFBIG;
    int memory = memfd_create("sonde", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (memory < 0)
        return errno;
    void *mapping = MAP_FAILED;
    if (ftruncate(memory, TRIED_BYTES) == 0 &&
        fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) == 0)
        mapping = mmap(NULL, TRIED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    int failure = mapping == MAP_FAILED ? errno : 0;
    if (mapping != MAP_FAILED)
        munmap(mapping, TRIED_BYTES);
    close(memory);
    return failure;
}

static enum check_status run(struct check_result *result)
{
    int failure = try_mapping();
    if (!failure) {
        buffer_printf(&result->found, "memfd works, so nothing is left behind in /dev/shm.");
        return CHECK_OK;
    }
    buffer_printf(&result->found, "1 MiB of memfd cannot be mapped: %s.", strerror(failure));
    result->remedy = failure == EFBIG
                         ? "Raise the limit on file sizes (ulimit -f)."
                         : "Sonde needs Linux 3.17 or later, with memfd_create allowed.";
    return CHECK_BROKEN;
}

const struct check check_shared_memory = {"shared-memory", "Shared memory", 400, run};
