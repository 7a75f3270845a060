/* Making and sharing grids of ranks, and the terms that lie on them. */
#ifndef SONDE_ANALYSIS_PATTERN_GRID_H
#define SONDE_ANALYSIS_PATTERN_GRID_H

#include "analysis/pattern/pattern.h"

/* Takes `rank_at`, which has a rank below `ranks` for each cell. */
struct pattern_grid *grid_create(int32_t ranks, int axes, const int32_t *dims, int32_t *rank_at);

/* One axis of the ranks that `chosen` marks, or of all if it is NULL. */
struct pattern_grid *grid_of_ranks(int32_t ranks, const bool *chosen);

/* The same members in the same order, in another shape. */
struct pattern_grid *grid_reshape(struct pattern_grid *members, int32_t ranks, int axes,
                                  const int32_t *dims);

/* The shape in which groups of `size` members, `stride` cells apart, each span one axis. Sets the
 * term's grid, spans, groups and group_size. stride * size must divide the cells. */
void term_slice(struct pattern_term *term, struct pattern_grid *members, int32_t ranks,
                int32_t stride, int32_t size);

struct pattern_grid *grid_share(struct pattern_grid *grid);
void grid_release(struct pattern_grid *grid);

/* The cells from one to the next along `axis`. */
int32_t grid_stride(const struct pattern_grid *grid, int axis);

/* How many numbers it takes to say which ranks are members: 0 for all, 2 for a range. */
double grid_member_cost(const struct pattern_grid *grid, int32_t ranks);

/* The same for the members in their order, which is cheap where rows repeat one another's steps. */
double grid_listing_cost(const struct pattern_grid *grid);

/* Up to `most` positions below `count`, spread evenly but in step with no stride of a grid. */
static inline size_t sample_size(size_t count, size_t most)
{
    return count < most ? count : most;
}

static inline size_t sample_at(size_t count, size_t most, size_t i)
{
    if (count <= most)
        return i;
    size_t from = i * count / most, to = (i + 1) * count / most;
    return from + hash_mix(i + 1) % (to - from);
}

/* Sorts ascending. */
void values_sort(double *values, size_t count);

/* Finds a level in each of the widest gaps among positive ascending values, the widest first: up to
 * `most`, of a ratio above `least`. Returns how many. */
int values_gaps(const double *values, size_t count, double least, int most, double *levels);

/* The lower median, or 0 of none. Reorders the values. */
double values_median(double *values, size_t count);

/* Whether the term is a stencil, or a kind of one. */
static inline bool term_is_gridded(const struct pattern_term *term)
{
    return term->kind == PATTERN_STENCIL || term->kind == PATTERN_SWEEP ||
           term->kind == PATTERN_RING || term->kind == PATTERN_SHIFT;
}

void term_add_direction(struct pattern_term *term, int32_t first_offset);

/* Without its widths or contacts, so with the same bytes for all pairs of a direction. */
struct pattern_term term_copy(const struct pattern_term *term);
void term_clear(struct pattern_term *term);

#endif
