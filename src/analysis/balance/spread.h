/* How a quantity is spread over ranks, and the measures of imbalance that follow from it. */
#ifndef SONDE_ANALYSIS_BALANCE_SPREAD_H
#define SONDE_ANALYSIS_BALANCE_SPREAD_H

#include "profile/profile.h"

/* A zeroed spread has no ranks, and means "not measured". Ties go to the lowest rank. */
struct spread {
    double min, mean, max, sum;
    int32_t min_rank, max_rank;
    int32_t ranks;
};

/* Add ranks in ascending order. NaN is left out. */
void spread_add(struct spread *spread, int32_t rank, double value);

/* For a quantity that only some ranks have: add those with spread_add_sparse, in ascending order,
 * then spread_fill counts every other measured rank as 0. `position` counts the measured ranks
 * before this one, and `measured` lists them all. */
struct sparse_spread {
    struct spread spread;
    int32_t leading; /* measured ranks before the first that was left out */
};

void spread_add_sparse(struct sparse_spread *sparse, int32_t position, int32_t rank, double value);
struct spread spread_fill(const struct sparse_spread *sparse, const int32_t *measured,
                          int32_t count);

/* The profile's measured_ranks ranks, ascending. The caller frees them. */
int32_t *spread_measured_ranks(const struct profile *profile);

struct imbalance {
    double seconds, percent; /* NaN for a spread with no ranks */
};

/* max - mean; and that over max, times N / (N - 1), so that 100% is one rank doing it all. */
struct imbalance imbalance_of(const struct spread *spread);

/* For waiting, where the late rank has the least: mean - min, and that over the mean. */
struct imbalance imbalance_of_sync(const struct spread *spread);

#endif
