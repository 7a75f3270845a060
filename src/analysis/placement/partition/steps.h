/* The steps that partition() combines. Each leaves `part` with exact sizes. */
#ifndef SONDE_ANALYSIS_PLACEMENT_PARTITION_STEPS_H
#define SONDE_ANALYSIS_PLACEMENT_PARTITION_STEPS_H

#include "analysis/placement/partition/partition.h"
#include "base/hash.h"

enum {
    EXACT_MOST_VERTICES = 16,
    SWAPS_MOST_VERTICES = 512,
    NOISE_LEVELS = 1024,
};

static inline uint64_t random_next(uint64_t *state)
{
    return hash_mix(*state += 0x9e3779b97f4a7c15ULL);
}

/* Scales 32 random bits to a number below `bound`. */
static inline uint32_t random_scale(uint32_t bits, uint32_t bound)
{
    return (uint32_t)(((uint64_t)bits * bound) >> 32);
}

static inline int32_t random_below(uint64_t *state, int32_t bound)
{
    return (int32_t)random_scale((uint32_t)random_next(state), (uint32_t)bound);
}

/* `progress` may be NULL, here and below. */
static inline void step_show(struct progress *progress, const char *what, size_t done, size_t total)
{
    if (!progress)
        return;
    progress->what = what;
    progress->total = total;
    progress_update(progress, done);
}

/* Quantiles of the exponential distribution: a loss below temperature times one is accepted. */
void noise_fill(double noise[NOISE_LEVELS]);

/* Two sides, 0 and 1, with `target` of the mass on side 0, give or take `tolerance`. Improves
 * `side` by Fiduccia and Mattheyses's moves, and returns its cut. */
int64_t sides_refine(const struct cut_graph *graph, int32_t target, int32_t tolerance,
                     int32_t *side);

/* Starting points. `tries` is how many multilevel bisections compete for each split. */
void start_by_bisection(const struct cut_graph *graph, struct parts parts, int tries,
                        uint64_t *random, struct progress *progress, int32_t *part);
void start_exactly(const struct cut_graph *graph, struct parts parts, int32_t *part);

/* The best of the `most` tilings that promise least cut. True if it is of equal whole boxes. */
bool start_by_tiling(const struct cut_graph *graph, struct parts parts,
                     const struct lattice *lattice, int most, int32_t *part);

/* False if Sonde was built without Scotch, or if that failed. */
bool start_by_scotch(const struct cut_graph *graph, struct parts parts, int32_t *part);

/* Moves the boundary between each two neighbouring parts. Never worsens the cut. */
void refine_pairs(const struct cut_graph *graph, struct parts parts, int rounds,
                  struct progress *progress, int32_t *part);

/* Simulated annealing by single moves, from `heat` (about 0.25) downward. May worsen the cut. */
void refine_annealing(const struct cut_graph *graph, struct parts parts, int sweeps, double heat,
                      uint64_t *random, struct progress *progress, int32_t *part);

/* Simulated annealing by exchanges, for small graphs. Never worsens the cut. */
void refine_swaps(const struct cut_graph *graph, struct parts parts, int64_t proposals, double heat,
                  uint64_t *random, int32_t *part);

/* Gives parts of any sizes their exact ones, along the cheapest chains of moves. */
void restore_sizes(const struct cut_graph *graph, struct parts parts, int32_t *part);

#endif
