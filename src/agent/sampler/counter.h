/* Decides whose time each sample of a process is, and counts them until the next drain. */
#ifndef SONDE_AGENT_SAMPLER_COUNTER_H
#define SONDE_AGENT_SAMPLER_COUNTER_H

#include "agent/process.h"
#include "agent/sampler/code_map.h"
#include "agent/sampler/perf_ring.h"
#include "record/live_samples.h"
#include "record/rows_samples.h"

/* Set the first two fields, and zero the rest. */
struct sample_counter {
    struct process *process;
    struct images *images;

    struct code_map map;
    bool map_is_stale; /* a sample fell outside it, or the kernel dropped records */
    const struct live_region_log *region_log;

    /* Private. */
    struct index keys;
    VEC(struct sample_row) rows;
    struct index places;
    VEC(uint32_t) last_regions; /* by kind and function, as `places` numbers them */
};

void counter_add_perf(struct sample_counter *counter, int tid, struct thread_state state,
                      uint64_t ns);
void counter_add_timer(struct sample_counter *counter, const struct live_timer_sample *sample,
                       uint64_t ns);

/* Writes the rows and starts afresh. */
void counter_drain(struct sample_counter *counter);
void counter_clear(struct sample_counter *counter);

#endif
