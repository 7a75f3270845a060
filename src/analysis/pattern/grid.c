/* Making and sharing grids of ranks, and the terms that lie on them. */
#include "analysis/pattern/grid.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct pattern_grid *grid_create(int32_t ranks, int axes, const int32_t *dims, int32_t *rank_at)
{
    struct pattern_grid *grid = xcalloc(1, sizeof *grid);
    *grid = (struct pattern_grid){
        .axes = axes, .cells = 1, .rank_at = rank_at, .in_order = true, .users = 1};
    for (int axis = 0; axis < axes; axis++) {
        grid->dims[axis] = dims[axis];
        grid->cells *= dims[axis];
    }
    grid->cell_of = xrealloc(NULL, (size_t)ranks, sizeof *grid->cell_of);
    memset(grid->cell_of, -1, (size_t)ranks * sizeof *grid->cell_of);
    for (int32_t cell = 0; cell < grid->cells; cell++) {
        grid->cell_of[rank_at[cell]] = cell;
        grid->in_order &= cell == 0 || rank_at[cell - 1] < rank_at[cell];
    }
    return grid;
}

struct pattern_grid *grid_of_ranks(int32_t ranks, const bool *chosen)
{
    int32_t *rank_at = xcalloc((size_t)ranks, sizeof *rank_at), count = 0;
    for (int32_t rank = 0; rank < ranks; rank++)
        if (!chosen || chosen[rank])
            rank_at[count++] = rank;
    return grid_create(ranks, 1, &count, rank_at);
}

struct pattern_grid *grid_reshape(struct pattern_grid *members, int32_t ranks, int axes,
                                  const int32_t *dims)
{
    if (axes == members->axes && memcmp(dims, members->dims, (size_t)axes * sizeof *dims) == 0)
        return grid_share(members);
    int32_t *rank_at = xrealloc(NULL, (size_t)members->cells, sizeof *rank_at);
    memcpy(rank_at, members->rank_at, (size_t)members->cells * sizeof *rank_at);
    return grid_create(ranks, axes, dims, rank_at);
}

void term_slice(struct pattern_term *term, struct pattern_grid *members, int32_t ranks,
                int32_t stride, int32_t size)
{
    int32_t dims[GRID_MAX_AXES], blocks = members->cells / stride / size;
    int axes = 0;
    if (blocks > 1)
        dims[axes++] = blocks;
    term->spans = 1U << axes;
    dims[axes++] = size;
    if (stride > 1)
        dims[axes++] = stride;
    term->grid = grid_reshape(members, ranks, axes, dims);
    term->groups = members->cells / size;
    term->group_size = size;
}

struct pattern_grid *grid_share(struct pattern_grid *grid)
{
    if (grid)
        grid->users++;
    return grid;
}

void grid_release(struct pattern_grid *grid)
{
    if (!grid || --grid->users)
        return;
    free(grid->rank_at);
    free(grid->cell_of);
    free(grid);
}

int32_t grid_stride(const struct pattern_grid *grid, int axis)
{
    int32_t stride = 1;
    for (int faster = axis + 1; faster < grid->axes; faster++)
        stride *= grid->dims[faster];
    return stride;
}

/* The ranks inside (or outside) the grid as runs of equal steps, or else one by one. */
static double list_cost(const struct pattern_grid *grid, int32_t ranks, bool inside)
{
    int32_t count = 0, changes = 0, last = 0, step = 0;
    for (int32_t rank = 0; rank < ranks; rank++) {
        if ((grid->cell_of[rank] >= 0) != inside)
            continue;
        changes += count > 1 && rank - last != step;
        step = rank - last;
        last = rank;
        count++;
    }
    return fmin(count, 2 + changes);
}

double grid_member_cost(const struct pattern_grid *grid, int32_t ranks)
{
    if (grid->cells == ranks)
        return 0;
    return fmin(list_cost(grid, ranks, true), list_cost(grid, ranks, false));
}

double grid_listing_cost(const struct pattern_grid *grid)
{
    const int32_t *at = grid->rank_at;
    int32_t width = grid->dims[grid->axes - 1], surprises = 0;
    for (int32_t cell = 0; cell < grid->cells; cell++) {
        int32_t lag = cell >= 2 * width ? width : 1;
        surprises += cell < 2 || at[cell] - at[cell - lag] != at[cell - lag] - at[cell - 2 * lag];
    }
    return surprises;
}

static int compare_values(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

void values_sort(double *values, size_t count)
{
    vec_sort(values, count, sizeof *values, compare_values);
}

int values_gaps(const double *values, size_t count, double least, int most, double *levels)
{
    double widest = INFINITY;
    for (int found = 0; found < most; found++) {
        double gap = least;
        for (size_t i = 1; i < count; i++) {
            double ratio = values[i] / values[i - 1];
            if (ratio > gap && ratio < widest) {
                gap = ratio;
                levels[found] = sqrt(values[i] * values[i - 1]);
            }
        }
        if (gap == least)
            return found;
        widest = gap;
    }
    return most;
}

double values_median(double *values, size_t count)
{
    if (!count)
        return 0;
    ptrdiff_t low = 0, high = (ptrdiff_t)count - 1, middle = high / 2;
    while (low < high) {
        uint64_t draw = hash_combine((uint64_t)low, (uint64_t)high) % (uint64_t)(high - low + 1);
        double pivot = values[low + (ptrdiff_t)draw];
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                double moved = values[left];
                values[left++] = values[right];
                values[right--] = moved;
            }
        }
        if (right < middle)
            low = left;
        if (middle < left)
            high = right;
    }
    return values[middle];
}

void term_add_direction(struct pattern_term *term, int32_t first_offset)
{
    VEC_PUSH(&term->directions, (struct pattern_direction){.offset = {first_offset}});
}

struct pattern_term term_copy(const struct pattern_term *term)
{
    struct pattern_term copy = *term;
    copy.grid = grid_share(term->grid);
    copy.operations = term->operations ? xstrdup(term->operations) : NULL;
    memset((void *)copy.widths, 0, sizeof copy.widths);
    copy.cuts.by_contact = false;
    memset(&copy.directions, 0, sizeof copy.directions);
    VEC_FOR (direction, &term->directions)
        VEC_PUSH(&copy.directions, *direction);
    return copy;
}

void term_clear(struct pattern_term *term)
{
    grid_release(term->grid);
    free(term->directions.items);
    free(term->operations);
    for (int axis = 0; axis < GRID_MAX_AXES; axis++)
        free(term->widths[axis]);
    *term = (struct pattern_term){0};
}
