/* How a recording keeps less detail as it grows older. */
#include "record/ageing.h"

#include "record/live_mpi.h"

#include <math.h>

#define FULL_RATE_AGE (120 * INT64_C(1000000000))
#define FIRST_LENGTHENING (1800 * INT64_C(1000000000))
#define LONGEST_DEFAULT_INTERVAL (30 * INT64_C(1000000000))

int64_t recording_default_interval(int64_t first, int64_t age)
{
    /* Doubling with the age keeps a run between 900 and 1,800 intervals a doubling. */
    int64_t interval = first;
    for (; age >= FIRST_LENGTHENING; age /= 2)
        interval =
            interval < LONGEST_DEFAULT_INTERVAL / 2 ? 2 * interval : LONGEST_DEFAULT_INTERVAL;
    return interval;
}

uint32_t recording_instance_rate(int64_t age)
{
    if (age <= FULL_RATE_AGE)
        return LIVE_INSTANCE_RATE;
    /* Falls faster than time passes, so the instances kept add up to little. */
    double rate = LIVE_INSTANCE_RATE * pow((double)FULL_RATE_AGE / (double)age, 1.5);
    return rate > 1 ? (uint32_t)rate : 1;
}
