/* Which ways of sampling this machine allows. */
#ifndef SONDE_BASE_SAMPLING_H
#define SONDE_BASE_SAMPLING_H

#include <stdbool.h>

/* 0, or the errno with which perf_event_open is refused outright. Opens no event, and survives a
 * seccomp filter that kills the caller. */
int sampling_perf_refusal(void);

/* Whether CPU-time timers expire on the way back to user space, where their signal can interrupt
 * no system call: CONFIG_POSIX_CPU_TIMERS_TASK_WORK. Takes tens of milliseconds. */
bool sampling_timer_is_harmless(void);

#endif
