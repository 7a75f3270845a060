/* A process's last word on its CPU time and memory. The agent samples /proc, which has lost both
 * by the time that it hears of the end, and a short process would read as having used nothing. */
#include "probe/core/final_usage.h"

#include "probe/core/probe.h"

#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static uint64_t ns_of(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

void final_usage_store(void)
{
    struct live_header *segment = probe_process->segment;
    struct rusage usage;
    if (!segment || segment->pid != syscall(SYS_getpid) ||
        syscall(SYS_getrusage, RUSAGE_SELF, &usage) != 0)
        return;
    segment->final_user_ns = ns_of(usage.ru_utime);
    segment->final_system_ns = ns_of(usage.ru_stime);
    /* This peak lasts through exec, so a rank's would include its launcher's memory. */
    if (segment->identity == LIVE_ALONE || segment->forked)
        segment->final_peak_bytes = (uint64_t)usage.ru_maxrss * 1024;
}

/* Shells and the workers of a process pool leave by _exit, which runs no destructor. */
static void (*next_exit)(int);

__attribute__((constructor(199))) static void find_next_exit(void)
{
    *(void **)&next_exit = dlsym(RTLD_NEXT, "_exit");
}

PROBE_EXPORT _Noreturn void wrap_exit(int status) __asm__("_exit");

void wrap_exit(int status)
{
    final_usage_store();
    if (next_exit)
        next_exit(status);
    for (;;)
        syscall(SYS_exit_group, status);
}
