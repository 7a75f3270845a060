/* A helper thread for work that the caller could also do itself. */
#include "base/side_thread.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>

int side_thread_cpus(void)
{
    cpu_set_t cpus;
    /* It fails only where there are more CPUs than the set holds. */
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : CPU_SETSIZE;
}

bool side_thread_start(pthread_t *thread, void *(*work)(void *argument), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, NULL, work, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure)
        errno = failure;
    return !failure;
}
