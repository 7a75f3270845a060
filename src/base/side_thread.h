/* Threads that leave all signals to the main one. */
#ifndef SONDE_BASE_SIDE_THREAD_H
#define SONDE_BASE_SIDE_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* How many CPUs this process may run on. */
int side_thread_cpus(void);

/* False, with errno set, if no thread is to be had. End the thread with pthread_join. */
bool side_thread_start(pthread_t *thread, void *(*work)(void *argument), void *argument);

#endif
