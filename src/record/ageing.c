/* The pace of a recording. */
#include "record/ageing.h"

#include "base/nanoseconds.h"
#include "record/live_mpi.h"

#include <math.h>

#define FULL_RATE_AGE (120 * SECOND)
#define FIRST_LENGTHENING (1800 * SECOND)
#define LONGEST_DEFAULT_INTERVAL (30 * SECOND)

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

int64_t recording_patience(int64_t interval)
{
    /* Shared file systems show appended data late. */
    return 3 * (interval < 0 ? 0 : interval < DAY ? interval : DAY) + 10 * SECOND;
}
