/* The probe's state in one process and in each of its threads.
 *
 * The usual path of a wrapper makes no allocation, takes no lock and makes no system call. Slow
 * paths use raw system calls, so that they neither enter another wrapper nor malloc, and keep
 * errno. Whatever fails, the program's call is still made. */
#ifndef SONDE_PROBE_CORE_PROBE_H
#define SONDE_PROBE_CORE_PROBE_H

#include "record/live.h"
#include "record/ticks.h"

#include <stdbool.h>
#include <stddef.h>

#define PROBE_EXPORT __attribute__((visibility("default")))
#define PROBE_LOCAL __attribute__((visibility("hidden")))
#define PROBE_SLOW __attribute__((noinline, cold))
#define PROBE_INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ASSUME(condition) ((condition) ? (void)0 : __builtin_unreachable())

/* Each layer keeps its own state for a thread, made on first use. */
enum probe_layer {
    LAYER_MPI,
    LAYER_IO,
    LAYER_GPU,
    LAYER_COUNT,
};

/* When a thread ends, the next new one takes over its state and its live records. */
struct probe_thread {
    struct live_header *segment;
    void *layers[LAYER_COUNT];
    const void *mpi_frame; /* the stack frame of the MPI call in progress, or NULL */
    struct probe_thread *next;
    uint32_t in_use;
    uint16_t slot;
};

/* Lives in a page that a fork's child sees zeroed, so no child writes its parent's records. */
struct probe_process {
    struct live_header *segment; /* NULL until this process has one */
    uint32_t top;                /* at or before the end of the segment's records */
    uint32_t starting;
    uint32_t thread_count;
    struct probe_thread *threads;
    struct pool_chunk *pool;
    struct known_module *modules;
    uint64_t started_ns; /* the monotonic clock at the header's `started` */
    bool connected;      /* an agent has the segment */
};

extern PROBE_LOCAL struct probe_process *probe_process; /* never NULL */
extern PROBE_LOCAL enum tick_source probe_clock;
extern PROBE_LOCAL _Thread_local struct probe_thread *probe_self;

/* Starts recording, if this process is to be recorded. The constructor calls it; so may a layer
 * whose first call can come earlier and is a safe place for it. */
void probe_start(void);

/* Whether this process records, after giving a fork's child its own segment if need be. */
bool probe_recording(void);

PROBE_SLOW struct probe_thread *probe_thread_attach(void);
void probe_threads_start(void);

/* The calling thread's state, or NULL if it has none yet. */
PROBE_INLINE struct probe_thread *probe_thread_known(void)
{
    struct probe_thread *self = probe_self;
    return LIKELY(self) && LIKELY(self->segment == probe_process->segment) ? self : NULL;
}

/* The calling thread's state, or NULL if its calls are only to be forwarded. */
PROBE_INLINE struct probe_thread *probe_thread(void)
{
    struct probe_thread *self = probe_thread_known();
    return LIKELY(self) ? self : probe_thread_attach();
}

PROBE_INLINE uint64_t probe_now(void)
{
    return ticks_read(probe_clock);
}

/* Good to a fraction of a percent once the process is a millisecond old. */
uint64_t probe_ticks_per_second(void);

/* Asks the agent to drain soon, without waiting. */
void probe_wake_agent(void);

/* Waits, for a bounded time, until the agent has written what is counted so far. */
void probe_flush(void);

/* Prints "sonde: " and one line on standard error. */
void probe_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
