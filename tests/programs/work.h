/* Work that takes a known CPU time, however loaded the machine is. */
#ifndef TESTS_PROGRAMS_WORK_H
#define TESTS_PROGRAMS_WORK_H

#include <time.h>

static inline double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Inlined, so that the time is its caller's own. */
static inline __attribute__((always_inline)) void work(double seconds)
{
    for (double until = cpu_seconds() + seconds; cpu_seconds() < until;)
        for (volatile int i = 0; i < 50000; i++)
            continue;
}

#endif
