/* One thread's perf event and its ring of records.
 *
 * The event is a software clock that counts the thread's CPU time and samples only user space. So
 * it needs no PMU and no privilege at perf_event_paranoid 2, and sends the program no signal. */
#ifndef SONDE_AGENT_SAMPLER_PERF_RING_H
#define SONDE_AGENT_SAMPLER_PERF_RING_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Where a thread was. Without `stack`, only the address and the time are known. */
struct thread_state {
    int64_t time; /* on CLOCK_MONOTONIC */
    uint64_t address;
    uint64_t stack_pointer, frame_pointer, link;
    const char *stack; /* a copy, from `stack_pointer` up */
    size_t stack_bytes;
};

/* PERF_RECORD_MMAP2, which ends with its time. */
struct perf_mapping {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t address, length, offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    uint32_t protection, flags;
    char path[];
};

struct perf_ring {
    struct perf_event_mmap_page *control; /* NULL if it is not open */
    size_t bytes;                         /* locked, the control page included */
    uint64_t head;                        /* as perf_ring_catch_up found it */
};

/* The bytes of rings that the kernel lets an ordinary user lock. */
size_t perf_ring_allowance(void);

/* Each returns the event's descriptor, which the caller closes, or -errno. A sampling ring takes a
 * small share of `allowance`, and is readable when half full. A watching ring has no samples, and
 * is readable as soon as the thread has started another. */
int perf_ring_open_sampling(struct perf_ring *ring, int tid, uint64_t period_ns, size_t allowance);
int perf_ring_open_watching(struct perf_ring *ring, int tid);
void perf_ring_close(struct perf_ring *ring);

/* Takes in the records written so far, which can then be visited any number of times. */
void perf_ring_catch_up(struct perf_ring *ring);
void perf_ring_visit(const struct perf_ring *ring,
                     void (*visit)(void *context, const struct perf_event_header *record),
                     void *context);

/* Gives their room back to the kernel. */
void perf_ring_release(struct perf_ring *ring);

/* For PERF_RECORD_SAMPLE; the result points into it. */
struct thread_state perf_sample_state(const struct perf_event_header *record);

/* For any other record. */
int64_t perf_record_time(const struct perf_event_header *record);

#endif
