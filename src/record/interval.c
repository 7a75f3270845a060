/* How long a recording's intervals are. */
#include "record/interval.h"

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
