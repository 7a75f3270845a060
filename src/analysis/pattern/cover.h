/* The graph's pairs that a term covers, direction by direction. */
#ifndef SONDE_ANALYSIS_PATTERN_COVER_H
#define SONDE_ANALYSIS_PATTERN_COVER_H

#include "analysis/pattern/remainder.h"

/* Positions in the graph, with INDEX_NONE for a pair that it lacks. */
typedef VEC(uint32_t) pair_list;

/* A list for each of the term's directions. With `most_cells`, only a sample of cells' pairs. */
pair_list *cover_create(const struct comm_graph *graph, const struct pattern_term *term,
                        size_t most_cells);
void cover_destroy(pair_list *cover, size_t directions);

/* Whether `left` is nothing but rounding, of a pair that had `observed` bytes. */
static inline bool is_exact(double left, double observed)
{
    return left <= 1e-11 * observed && left >= -1e-11 * observed;
}

/* Takes the term's bytes from its whole `cover`, and closes the pairs left within `scatter` (by
 * direction, or NULL). */
void cover_subtract(struct remainder *remainder, const struct pattern_term *term,
                    const pair_list *cover, const double *scatter);

#endif
