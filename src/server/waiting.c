/* Waits on the monotonic clock, so that setting the time disturbs nothing. */
#include "server/waiting.h"

#include "base/side_thread.h"
#include "record/ticks.h"
#include "server/jobs/sample.h"

#include <errno.h>

void monitor_init(struct monitor *monitor)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&monitor->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&monitor->mutex, NULL);
}

void monitor_clear(struct monitor *monitor)
{
    pthread_cond_destroy(&monitor->changed);
    pthread_mutex_destroy(&monitor->mutex);
}

void monitor_enter(struct monitor *monitor)
{
    pthread_mutex_lock(&monitor->mutex);
}

void monitor_leave(struct monitor *monitor)
{
    pthread_mutex_unlock(&monitor->mutex);
}

void monitor_announce(struct monitor *monitor)
{
    /* Whoever has seen the old state is waiting by the time that the lock is free. */
    monitor_enter(monitor);
    monitor_leave(monitor);
    pthread_cond_broadcast(&monitor->changed);
}

int64_t monitor_clock(void)
{
    return (int64_t)ticks_monotonic();
}

bool monitor_wait(struct monitor *monitor, int64_t until)
{
    if (until == INT64_MAX)
        return pthread_cond_wait(&monitor->changed, &monitor->mutex) == 0;
    struct timespec time = {until / SECOND, until % SECOND};
    return pthread_cond_timedwait(&monitor->changed, &monitor->mutex, &time) == 0;
}

int thread_start(pthread_t *thread, void *(*run)(void *), void *argument, struct error *err)
{
    return side_thread_start(thread, run, argument)
               ? 0
               : error_system(err, errno, "cannot start a thread");
}
