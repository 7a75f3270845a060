/* Sampling with a CPU-time timer in each thread, for where perf events are forbidden.
 *
 * The signal is SIGURG, which is ignored by default. So one that outlives exec, or meets a program
 * that resets its handlers, does nothing. */
#ifndef SONDE_PROBE_TIMER_TIMER_H
#define SONDE_PROBE_TIMER_TIMER_H

#include "probe/core/probe.h"

#include <signal.h>

#define TIMER_SIGNAL SIGURG

/* Whether the signal's handler is the probe's. */
extern PROBE_LOCAL bool timer_running;

void timer_thread_start(void);

/* Stops or resumes the calling thread's timer. Safe in a signal handler; keeps errno. */
void timer_thread_pause(bool paused);

/* Stops all sampling for good, and puts back the signal's action as the program inherited it. */
void timer_give_up(void);

/* That action. */
const struct sigaction *timer_hidden_action(void);

#endif
