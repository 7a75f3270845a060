/* A helper thread for work that the caller could also do itself. */
#ifndef SONDE_BASE_SIDE_THREAD_H
#define SONDE_BASE_SIDE_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* How many CPUs this process may run on. */
int side_thread_cpus(void);

/* False if no thread is to be had. The thread gets no signals; end it with pthread_join. */
bool side_thread_start(pthread_t *thread, void *(*work)(void *argument), void *argument);

#endif
