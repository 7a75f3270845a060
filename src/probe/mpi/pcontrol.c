/* MPI_Pcontrol as a way to mark regions. Fortran's bindings come here too.
 *
 * Nothing tells whether a name follows the level, so one is read only with --pcontrol names. */
#include "probe/core/module.h"
#include "probe/core/region.h"
#include "probe/mpi/library.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    LEVEL_FLUSH = 2, /* the standard's meaning */
    SMALLEST_PAGE = 4096,
};

static bool with_names;
static int open_level;
static _Thread_local bool forwarding;

__attribute__((constructor)) static void read_setting(void)
{
    const char *style = getenv("SONDE_PCONTROL");
    with_names = style && strcmp(style, "names") == 0;
}

/* The kernel does the reading, since the pointer may be anything. */
static bool read_name(word address, char name[REGION_LONGEST_NAME])
{
    size_t first = SMALLEST_PAGE - address % SMALLEST_PAGE;
    first = first < REGION_LONGEST_NAME ? first : REGION_LONGEST_NAME;
    struct iovec to = {name, REGION_LONGEST_NAME};
    struct iovec from[] = {{(void *)address, first},
                           {(void *)(address + first), REGION_LONGEST_NAME - first}};
    long length = syscall(SYS_process_vm_readv, syscall(SYS_getpid), &to, 1, from, 2, 0);
    return length > 0 && memchr(name, '\0', (size_t)length);
}

static void mark_level(int begins, int level)
{
    char name[32] = "pcontrol";
    if (level > 1)
        snprintf(name, sizeof name, "pcontrol-%d", level);
    if (level > 0)
        region_mark(begins, name, sizeof name);
}

static void obey(int level, word argument)
{
    char name[REGION_LONGEST_NAME];
    if (with_names) {
        if ((level == 1 || level == -1) && read_name(argument, name))
            region_mark(level == 1, name, sizeof name);
    } else if (level == LEVEL_FLUSH) {
        probe_wake_agent();
    } else {
        int before = __atomic_exchange_n(&open_level, level, __ATOMIC_RELAXED);
        if (before != level) {
            mark_level(0, before);
            mark_level(1, level);
        }
    }
}

/* Another tool may take arguments of its own, so as many are passed on as registers hold. */
static int control(void **next, const char *symbol, int level, const word *more)
{
    int saved = errno;
    bool nested = forwarding;
    if (!nested)
        obey(level, more[0]);
    void *found = __atomic_load_n(next, __ATOMIC_RELAXED);
    if (!found)
        __atomic_store_n(next, found = module_next_symbol(symbol), __ATOMIC_RELAXED);
    errno = saved;
    forwarding = true;
    int outcome =
        found ? ((int (*)(int, ...))found)(level, more[0], more[1], more[2], more[3], more[4]) : 0;
    forwarding = nested;
    return outcome;
}

PROBE_EXPORT int MPI_Pcontrol(int level, word a, word b, word c, word d, word e);
PROBE_EXPORT int PMPI_Pcontrol(int level, word a, word b, word c, word d, word e);

int MPI_Pcontrol(int level, word a, word b, word c, word d, word e)
{
    static void *next;
    return control(&next, "MPI_Pcontrol", level, (word[]){a, b, c, d, e});
}

int PMPI_Pcontrol(int level, word a, word b, word c, word d, word e)
{
    static void *next;
    return control(&next, "PMPI_Pcontrol", level, (word[]){a, b, c, d, e});
}
