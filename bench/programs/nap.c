/* Linked into a program with -rdynamic, makes Open MPI sleep while it waits instead of spinning, so
 * that many hosts can share a few cores. */
#include <sched.h>
#include <time.h>

int sched_yield(void)
{
    return nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}
