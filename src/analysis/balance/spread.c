/* How a quantity is spread over ranks, and the measures of imbalance that follow from it. */
#include "analysis/balance/spread.h"

#include "base/memory.h"

#include <math.h>

void spread_add(struct spread *spread, int32_t rank, double value)
{
    if (isnan(value))
        return;
    if (!spread->ranks || value < spread->min) {
        spread->min = value;
        spread->min_rank = rank;
    }
    if (!spread->ranks || value > spread->max) {
        spread->max = value;
        spread->max_rank = rank;
    }
    spread->sum += value;
    /* Rounding must not carry the mean of equal values outside them. */
    double mean = spread->sum / ++spread->ranks;
    spread->mean = mean < spread->min ? spread->min : mean > spread->max ? spread->max : mean;
}

void spread_add_sparse(struct sparse_spread *sparse, int32_t position, int32_t rank, double value)
{
    if (position == sparse->leading && !isnan(value))
        sparse->leading++;
    spread_add(&sparse->spread, rank, value);
}

struct spread spread_fill(const struct sparse_spread *sparse, const int32_t *measured,
                          int32_t count)
{
    struct spread spread = sparse->spread;
    if (spread.ranks >= count)
        return spread;
    int32_t first_zero = measured[sparse->leading];
    if (!spread.ranks || spread.min > 0 || first_zero < spread.min_rank) {
        spread.min = 0;
        spread.min_rank = first_zero;
    }
    if (spread.max == 0)
        spread.max_rank = measured[0];
    spread.ranks = count;
    spread.mean = spread.sum / count;
    return spread;
}

int32_t *spread_measured_ranks(const struct profile *profile)
{
    int32_t *measured = xcalloc((size_t)profile->measured_ranks, sizeof *measured);
    for (int32_t rank = 0, count = 0; rank < profile->rank_count; rank++) {
        if (profile_has_rank(profile, rank))
            measured[count++] = rank;
    }
    return measured;
}

struct imbalance imbalance_of(const struct spread *spread)
{
    if (!spread->ranks)
        return (struct imbalance){NAN, NAN};
    double seconds = spread->max - spread->mean, ranks = spread->ranks;
    if (spread->ranks == 1 || spread->max <= 0)
        return (struct imbalance){seconds, 0};
    return (struct imbalance){seconds,
                              fmin(100, 100 * seconds / spread->max * ranks / (ranks - 1))};
}

struct imbalance imbalance_of_sync(const struct spread *spread)
{
    if (!spread->ranks)
        return (struct imbalance){NAN, NAN};
    double seconds = spread->mean - spread->min;
    return (struct imbalance){seconds, spread->mean > 0 ? 100 * seconds / spread->mean : 0};
}
