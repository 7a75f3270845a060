/* The live records that serve function sampling, and the MPI library's own variables. */
#ifndef SONDE_RECORD_LIVE_SAMPLES_H
#define SONDE_RECORD_LIVE_SAMPLES_H

#include "record/live.h"

/* Set by `sonde run` to the kernel's release, where perf events are forbidden and that kernel's
 * CPU-time timers interrupt no system call. */
#define TIMER_KERNEL_VARIABLE "SONDE_INTERNAL_TIMER_KERNEL"

enum {
    LIVE_REGION_LOG = LIVE_FIRST_DIAGNOSIS + 8,
    LIVE_TIMER_SAMPLES,
    LIVE_VARIABLE,
    LIVE_INNER_PEER,
    LIVE_FIRST_CALL,
};

enum {
    LIVE_REGION_CHANGES = 32768,
    LIVE_TIMER_SLOTS = 8192,
};

/* The latest changes of the header's region, from which the agent learns a sample's by its time.
 * The oldest are overwritten. */
struct live_region_log {
    struct live_record record;
    uint64_t written; /* with release */
    struct live_region_change {
        uint64_t ticks;
        uint32_t region;
    } slots[LIVE_REGION_CHANGES];
};

struct live_timer_sample {
    uint64_t stamp; /* its number plus 1; stored last */
    uint64_t address;
    uint32_t thread, region;
    uint32_t periods; /* more than 1 when the kernel's tick is longer than the period */
    uint32_t kind;    /* enum sample_kind, as far as the probe can tell */
};

/* A ring that any thread's signal handler writes. When it is full, the new sample is dropped. */
struct live_timer_samples {
    struct live_record record;
    uint64_t period_ns;
    uint64_t claimed;
    _Alignas(LIVE_ALIGN) uint64_t read; /* by the agent, with release */
    _Alignas(LIVE_ALIGN) struct live_timer_sample slots[LIVE_TIMER_SLOTS];
};

struct live_reading {
    double latest;
    double peak; /* since the agent last stored the lowest double here */
};

/* An MPI_T performance variable. */
struct live_variable {
    struct live_record record;
    uint64_t readings; /* with release */
    uint32_t peers;    /* the world's size if it has a value for each rank, else 0 */
    char kind[20];     /* its class, as in "counter" */
    char name[128];
    char description[256];
    struct live_reading total;
    struct live_reading by_peer[];
};

/* What the library sent to one rank from within one collective function. */
struct live_inner_peer {
    struct live_record record;
    uint64_t messages, bytes;
    int32_t peer;
    uint32_t region;
    char call[32];
};

/* A site's first call, and the calls completed at the thread's other sites since the record
 * before. */
struct live_first_call {
    struct live_record record;
    uint64_t ticks;
    uint32_t site;
    uint32_t count;
    struct live_calls_before {
        uint32_t site;
        uint64_t calls;
    } others[];
};

#endif
