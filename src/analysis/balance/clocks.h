/* Offsets between the nodes' clocks, bounded by collectives in which every end follows every start.
 *
 * All times are nanoseconds. `when` counts from the step's start, and need only be rough. */
#ifndef SONDE_ANALYSIS_BALANCE_CLOCKS_H
#define SONDE_ANALYSIS_BALANCE_CLOCKS_H

#include <stdint.h>

struct clocks;

struct clocks *clocks_create(uint32_t count, double duration);
void clocks_destroy(struct clocks *clocks);

/* At `when`, `clock` was ahead of `other` by at least `low` and at most `high`. */
void clocks_bound(struct clocks *clocks, uint32_t clock, uint32_t other, double when, double low,
                  double high);

/* Call once, after the last bound. */
void clocks_solve(struct clocks *clocks);

/* Ahead of clock 0, give or take `error`, which is infinite if nothing bounds it. */
struct clock_offset {
    double offset, error;
};

struct clock_offset clocks_offset(const struct clocks *clocks, uint32_t clock, double when);

#endif
