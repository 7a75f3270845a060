/* Times and durations, in the unit of every recording. */
#ifndef SONDE_BASE_NANOSECONDS_H
#define SONDE_BASE_NANOSECONDS_H

#include <stdint.h>
#include <time.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* CLOCK_REALTIME gives a recording's times, which count from the epoch. */
static inline int64_t nanoseconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

static inline double seconds_on(clockid_t clock)
{
    return (double)nanoseconds_on(clock) / 1e9;
}

#endif
