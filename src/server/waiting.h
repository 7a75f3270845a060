/* Threads, and a lock with a condition to wait for. */
#ifndef SONDE_SERVER_WAITING_H
#define SONDE_SERVER_WAITING_H

#include "base/error.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct monitor {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
};

void monitor_init(struct monitor *monitor);
void monitor_clear(struct monitor *monitor);
void monitor_enter(struct monitor *monitor);
void monitor_leave(struct monitor *monitor);

/* Wakes every waiter. Call it from outside the monitor. */
void monitor_announce(struct monitor *monitor);

/* From inside. False once monitor_clock has reached `until`, which may be INT64_MAX. */
bool monitor_wait(struct monitor *monitor, int64_t until);
int64_t monitor_clock(void);

/* The thread takes no signal. */
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument, struct error *err);

#endif
