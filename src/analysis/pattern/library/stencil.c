/* Stencils: each cell of a grid sends to the cells at the same few offsets. */
#include "analysis/pattern/library/library.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLED_CELLS = 256,
    SAMPLED_PAIRS = 8192,
    MAX_DIRECTIONS = 160,
    MAX_PLAIN_STRIDE = 8, /* longer ones are powers of two, as in multigrid */
};

static const double FAINT_WRAP = 0.1; /* of the links inside: below this, an axis is open */
static const double FULL_WRAP = 0.9;

static bool wraps(const struct pattern_term *term, int axis)
{
    return term->periodic[axis] && term->grid->dims[axis] > 2;
}

void stencil_generate(const struct pattern_term *term, int32_t cell, cell_pairs *pairs)
{
    const struct pattern_grid *grid = term->grid;
    int32_t from[GRID_MAX_AXES];
    grid_coordinates(grid, cell, from);
    VEC_RESERVE(pairs, pairs->count + term->directions.count);
    struct cell_pair *next = pairs->items + pairs->count;
    for (uint32_t i = 0; i < term->directions.count; i++) {
        const int32_t *offset = term->directions.items[i].offset;
        int32_t to = 0;
        for (int axis = 0; axis < grid->axes; axis++) {
            int32_t length = grid->dims[axis], position = from[axis] + offset[axis];
            if ((uint32_t)position >= (uint32_t)length) {
                if (!wraps(term, axis)) {
                    to = -1;
                    break;
                }
                position = (position + length) % length;
            }
            to = to * length + position;
        }
        if (to >= 0)
            *next++ = (struct cell_pair){cell, to, i};
    }
    pairs->count = (size_t)(next - pairs->items);
}

int stencil_face_axis(const struct pattern_direction *direction)
{
    int32_t steps = 0;
    int face = -1;
    for (int axis = 0; axis < GRID_MAX_AXES; axis++) {
        steps += abs(direction->offset[axis]);
        face = direction->offset[axis] ? axis : face;
    }
    return steps == 1 ? face : -1;
}

static int32_t reach(const struct pattern_direction *direction)
{
    int32_t longest = 0;
    for (int axis = 0; axis < GRID_MAX_AXES; axis++)
        longest = abs(direction->offset[axis]) > longest ? abs(direction->offset[axis]) : longest;
    return longest;
}

static bool has_opposite(const struct pattern_term *term, const struct pattern_direction *direction)
{
    VEC_FOR (other, &term->directions) {
        int opposed = 0;
        for (int axis = 0; axis < GRID_MAX_AXES; axis++)
            opposed += other->offset[axis] == -direction->offset[axis];
        if (opposed == GRID_MAX_AXES)
            return true;
    }
    return false;
}

/* Whether the directions are all the faces, edges and corners of three or more axes. If those are
 * all of 2, that is every pair, and says nothing. */
static bool is_full_box(const struct pattern_term *term)
{
    size_t offsets = 1;
    for (int axis = 0; axis < term->grid->axes; axis++)
        offsets *= 3;
    VEC_FOR (direction, &term->directions)
        if (reach(direction) > 1)
            return false;
    return term->grid->axes > 2 && term->grid->cells > 1 << term->grid->axes &&
           term->directions.count == offsets - 1;
}

double stencil_cost(const struct pattern_term *term)
{
    double cost = 0.5 * term->grid->axes;
    if (is_full_box(term))
        return cost + 2;
    VEC_FOR (direction, &term->directions) {
        cost += stencil_face_axis(direction) >= 0 ? 0 : reach(direction) > 2 ? 1.5 : 0.5;
        cost += term->kind == PATTERN_STENCIL && !has_opposite(term, direction) ? 0.5 : 0;
    }
    return cost;
}

static double scale_toward(const struct pattern_term *term, int axis, int32_t step,
                           int32_t next_step)
{
    int32_t offset[GRID_MAX_AXES] = {0};
    offset[axis] = step;
    offset[axis + 1] = next_step;
    VEC_FOR (direction, &term->directions)
        if (memcmp(direction->offset, offset, sizeof offset) == 0)
            return direction->scale;
    return 0;
}

/* An axis cut into pairs shows as one lopsided diagonal: the step from a pair to the next. */
static bool splits_an_axis(const struct pattern_term *term)
{
    for (int axis = 0; axis + 1 < term->grid->axes; axis++) {
        double carry = scale_toward(term, axis, 1, -1);
        if (term->grid->dims[axis + 1] == 2 && carry > scale_toward(term, axis, 0, 1) / 2 &&
            carry > 3 * scale_toward(term, axis, 1, 1))
            return true;
    }
    return false;
}

static bool settle(struct pattern_term *term)
{
    const struct pattern_grid *grid = term->grid;
    unsigned faced = 0;
    VEC_FOR (direction, &term->directions) {
        int axis = stencil_face_axis(direction);
        faced |= axis >= 0 ? 1U << axis : 0;
    }
    if (faced != (1U << grid->axes) - 1 || splits_an_axis(term))
        return false;

    int long_axes = 0, rings = 0;
    for (int axis = 0; axis < grid->axes; axis++) {
        long_axes += grid->dims[axis] > 2;
        rings += wraps(term, axis);
    }
    bool sweeps = sweep_corner(term, NULL);
    for (int axis = 0; axis < grid->axes; axis++)
        if (grid->dims[axis] == 2)
            term->periodic[axis] = rings && rings == long_axes;
    if (sweeps)
        term->kind = grid->axes == 1 && rings ? PATTERN_RING : PATTERN_SWEEP;
    /* That many axes of 2 are a butterfly. */
    return long_axes || grid->axes < GRID_MAX_AXES || term->directions.count > 2 * GRID_MAX_AXES;
}

/* The bytes of a usual wrap-around link of an axis, over those of a usual link inside. */
static double wrap_ratio(const struct hunt *hunt, const struct pattern_grid *grid, int axis)
{
    double inside[SAMPLED_CELLS], around[SAMPLED_CELLS];
    int32_t stride = grid_stride(grid, axis), length = grid->dims[axis];
    size_t lines = (size_t)(grid->cells / length), count = sample_size(lines, SAMPLED_CELLS);
    for (size_t i = 0; i < count; i++) {
        int32_t line = (int32_t)sample_at(lines, SAMPLED_CELLS, i);
        const int32_t *at = grid->rank_at + line / stride * stride * length + line % stride;
        int32_t step = (int32_t)(hash_mix(i + 1) % (uint64_t)(length - 1)) * stride;
        inside[i] = remainder_both_ways(hunt->left, at[step], at[step + stride]);
        around[i] = remainder_both_ways(hunt->left, at[0], at[(length - 1) * stride]);
    }
    /* Upper medians, so that a missing link among few does not decide. */
    values_sort(inside, count);
    values_sort(around, count);
    if (around[count / 2] == 0)
        return 0;
    return inside[count / 2] > 0 ? around[count / 2] / inside[count / 2] : 1;
}

/* False for an offset that no stencil would have. */
static bool offset_between(const struct pattern_term *term, const int32_t *from, int32_t to_cell,
                           struct pattern_direction *direction)
{
    const struct pattern_grid *grid = term->grid;
    int32_t to[GRID_MAX_AXES];
    int moved = 0;
    grid_coordinates(grid, to_cell, to);
    for (int axis = 0; axis < grid->axes; axis++) {
        int32_t length = grid->dims[axis], offset = to[axis] - from[axis];
        if (wraps(term, axis))
            offset += 2 * offset > length ? -length : 2 * offset <= -length ? length : 0;
        if (2 * abs(offset) > length)
            return false;
        direction->offset[axis] = offset;
        moved += offset != 0;
    }
    int32_t longest = reach(direction);
    return moved > 1 ? longest <= 2 : longest <= MAX_PLAIN_STRIDE || !(longest & (longest - 1));
}

/* The share of the cells that have a neighbour in a direction. */
static double share_with_neighbour(const struct pattern_term *term,
                                   const struct pattern_direction *direction)
{
    double share = 1;
    for (int axis = 0; axis < term->grid->axes; axis++)
        if (!wraps(term, axis))
            share *= 1 - (double)abs(direction->offset[axis]) / term->grid->dims[axis];
    return share;
}

static int compare_directions(const void *left, const void *right)
{
    const struct pattern_direction *a = left, *b = right;
    int32_t a_steps = 0, b_steps = 0;
    int order = 0;
    for (int axis = GRID_MAX_AXES - 1; axis >= 0; axis--) {
        a_steps += abs(a->offset[axis]);
        b_steps += abs(b->offset[axis]);
        if (a->offset[axis] != b->offset[axis])
            order = abs(a->offset[axis]) != abs(b->offset[axis])
                        ? COMPARE(abs(b->offset[axis]), abs(a->offset[axis]))
                        : COMPARE(a->offset[axis], b->offset[axis]);
    }
    if (reach(a) != reach(b))
        return COMPARE(reach(a), reach(b));
    return a_steps != b_steps ? COMPARE(a_steps, b_steps) : order;
}

static void count_offsets(const struct hunt *hunt, struct pattern_term *term, struct index *seen,
                          int32_t cell)
{
    const struct comm_graph *graph = hunt->left->graph;
    int32_t from[GRID_MAX_AXES], rank = term->grid->rank_at[cell];
    grid_coordinates(term->grid, cell, from);
    for (uint32_t pair = graph->first[rank]; pair < graph->first[rank + 1]; pair++) {
        int32_t to = term->grid->cell_of[graph->peer[pair]];
        struct pattern_direction direction = {0};
        if (to < 0 || remainder_at(hunt->left, pair) == 0 ||
            !offset_between(term, from, to, &direction))
            continue;
        struct index_key key;
        bool added;
        memcpy(&key, direction.offset, sizeof key);
        uint32_t id = index_add(seen, key.high, key.low, &added);
        if (added)
            VEC_PUSH(&term->directions, direction);
        term->directions.items[id].pairs++;
    }
    hunt->budget->work -= graph->first[rank + 1] - graph->first[rank];
}

/* Offers the directions that a good part of the cells use. */
static void offer_directions(struct hunt *hunt, struct pattern_term *term)
{
    size_t cells = (size_t)term->grid->cells, kept = 0;
    double degree = hunt->left->open_pairs / hunt->active_ranks;
    size_t most = (size_t)fmax(SAMPLED_CELLS / 4.0, fmin(SAMPLED_CELLS, SAMPLED_PAIRS / degree));
    size_t count = sample_size(cells, most);
    struct index seen = {0};
    for (size_t i = 0; i < count; i++)
        count_offsets(hunt, term, &seen, (int32_t)sample_at(cells, most, i));
    index_clear(&seen);
    VEC_FOR (direction, &term->directions)
        if (direction->pairs > 0.4 * (double)count * share_with_neighbour(term, direction))
            term->directions.items[kept++] = *direction;
    vec_sort(term->directions.items, kept, sizeof *term->directions.items, compare_directions);
    term->directions.count = kept < MAX_DIRECTIONS ? kept : MAX_DIRECTIONS;
    hunt_offer(hunt, term);
}

/* A wrap-around that is lighter than the rest may be another term's, so both readings are tried. */
void stencil_offer(struct hunt *hunt, struct pattern_grid *grid)
{
    struct pattern_term usual = {.kind = PATTERN_STENCIL, .root = PEER_NONE}, strict = usual;
    for (int axis = 0; axis < grid->axes; axis++) {
        double ratio = grid->dims[axis] > 2 ? wrap_ratio(hunt, grid, axis) : 0;
        usual.periodic[axis] = ratio >= FAINT_WRAP;
        strict.periodic[axis] = ratio >= FULL_WRAP;
    }
    bool differ = memcmp(usual.periodic, strict.periodic, sizeof usual.periodic) != 0;
    usual.grid = grid_share(grid);
    offer_directions(hunt, &usual);
    if (differ) {
        strict.grid = grid_share(grid);
        offer_directions(hunt, &strict);
    }
}

const struct pattern_type stencil_type = {PATTERN_STENCIL, stencil_generate, stencil_recognise,
                                          settle, stencil_cost};
