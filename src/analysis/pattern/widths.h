/* Grids whose blocks differ in size, as where a problem's points do not divide among the ranks. */
#ifndef SONDE_ANALYSIS_PATTERN_WIDTHS_H
#define SONDE_ANALYSIS_PATTERN_WIDTHS_H

#include "analysis/pattern/library/library.h"

/* Gives a stencil or sweep a width for each position of each axis, if it fits poorly without them
 * and far better with them, and a bisection its contacts. `left` has the term subtracted, before
 * and after. */
void widths_fit(struct pattern_term *term, struct remainder *left);

/* The model's bytes for one of a term's pairs. */
double widths_pair_bytes(const struct pattern_term *term, const struct cell_pair *pair);

#endif
