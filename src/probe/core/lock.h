/* A lock for short sections. Not for code that a signal handler can enter. */
#ifndef SONDE_PROBE_CORE_LOCK_H
#define SONDE_PROBE_CORE_LOCK_H

#include "probe/core/probe.h"

#include <sched.h>

struct lock {
    uint32_t held;
};

PROBE_INLINE void lock_acquire(struct lock *lock)
{
    for (unsigned tries = 0; UNLIKELY(__atomic_exchange_n(&lock->held, 1, __ATOMIC_ACQUIRE));) {
        while (__atomic_load_n(&lock->held, __ATOMIC_RELAXED))
            if (++tries > 200) /* the holder may be waiting for this core */
                sched_yield();
    }
}

PROBE_INLINE void lock_release(struct lock *lock)
{
    __atomic_store_n(&lock->held, 0, __ATOMIC_RELEASE);
}

#endif
