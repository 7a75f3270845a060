/* Samples every thread of one process with perf events, those that start later too. */
#ifndef SONDE_AGENT_SAMPLER_PERF_PROCESS_H
#define SONDE_AGENT_SAMPLER_PERF_PROCESS_H

#include "agent/sampler/counter.h"

/* Shared by the node's processes. */
struct perf_terms {
    uint64_t period_ns;
    size_t allowance, locked; /* bytes of rings */
};

struct perf_process;

/* Both arguments must outlive the result. NULL, with errno, if no thread can be sampled. */
struct perf_process *perf_process_start(struct sample_counter *counter, struct perf_terms *terms);

/* Counts the samples taken so far, and looks for threads that have been missed. */
void perf_process_collect(struct perf_process *sampled);

/* Counts what is left, and frees. Takes NULL. */
void perf_process_stop(struct perf_process *sampled);

#endif
