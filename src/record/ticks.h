/* The clock that probes read. It is the same on every core of a node, and the agent converts it. */
#ifndef SONDE_RECORD_TICKS_H
#define SONDE_RECORD_TICKS_H

#include <stdint.h>
#include <time.h>

enum tick_source {
    TICKS_MONOTONIC = 0, /* CLOCK_MONOTONIC, in nanoseconds */
    TICKS_COUNTER = 1,   /* the processor's counter, where the kernel trusts it */
};

static inline uint64_t ticks_monotonic(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static inline uint64_t ticks_counter(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return ticks_monotonic();
#endif
}

static inline uint64_t ticks_read(enum tick_source source)
{
    return __builtin_expect(source == TICKS_COUNTER, 1) ? ticks_counter() : ticks_monotonic();
}

#endif
