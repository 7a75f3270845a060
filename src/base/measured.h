/* Quantities that may not have been measured: negative as integers, NaN as doubles. */
#ifndef SONDE_BASE_MEASURED_H
#define SONDE_BASE_MEASURED_H

#include <math.h>
#include <stdint.h>

static inline double measured_value(int64_t value)
{
    return value < 0 ? NAN : (double)value;
}

/* A sum stays unmeasured until a measured value is added to it. */
static inline void measured_add(double *sum, double value)
{
    if (!isnan(value))
        *sum = isnan(*sum) ? value : *sum + value;
}

#endif
