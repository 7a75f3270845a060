/* Turns probes' ticks into nanoseconds.
 *
 * Absolute times are CLOCK_MONOTONIC plus its distance from the wall clock when the agent started.
 * So they follow NTP's slewing, and never jump when somebody sets the date. */
#ifndef SONDE_AGENT_CLOCK_H
#define SONDE_AGENT_CLOCK_H

#include "base/nanoseconds.h"
#include "record/ticks.h"

#define NEVER INT64_MAX

struct clock_reading {
    uint64_t counter;
    int64_t monotonic;
};

struct node_clock {
    int64_t epoch_offset;
    struct clock_reading first, latest;
    uint64_t scale; /* nanoseconds in 2^32 ticks of the counter; 0 until it is calibrated */
};

/* What has been reported of a growing number of ticks. A zeroed one has reported nothing. */
struct tick_shadow {
    uint64_t ticks;
    uint32_t fraction; /* of a nanosecond, carried so that rounding never adds up */
};

static inline int64_t clock_monotonic(void)
{
    return (int64_t)ticks_monotonic();
}

static inline int64_t clock_earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

void clock_start(struct node_clock *clock);

/* Measures the counter's rate over the agent's life so far. Call it before converting. */
void clock_calibrate(struct node_clock *clock);

/* Nanoseconds since the epoch. A tick count of 0, "has not happened", gives 0. */
int64_t clock_now(const struct node_clock *clock);
int64_t clock_time(const struct node_clock *clock, enum tick_source source, uint64_t ticks);

uint64_t clock_duration(const struct node_clock *clock, enum tick_source source, uint64_t ticks);

/* The nanoseconds by which `ticks` exceeds the shadow, which catches up. A fall gives 0. */
uint64_t clock_increase(const struct node_clock *clock, enum tick_source source,
                        struct tick_shadow *shadow, uint64_t ticks);

#endif
