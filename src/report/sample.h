/* Chooses which ranks or nodes to list when there are too many. */
#ifndef SONDE_REPORT_SAMPLE_H
#define SONDE_REPORT_SAMPLE_H

#include <stddef.h>

/* The positions, ascending, of `wanted` of the `count` values: a quarter are the highest, a quarter
 * the lowest, and the others evenly spaced. NaN counts as lowest. The caller frees them. */
size_t *sample_positions(const double *values, size_t count, size_t wanted);

#endif
