/* The patterns that are worth matching link for link. */
#include "analysis/pattern/library/library.h"
#include "analysis/pattern/match.h"

#include <stdlib.h>

enum {
    MIN_CELLS = 6,
    MAX_CELLS = 4096,
    MIN_BUTTERFLY = 16,
    HEXAGONAL = 0, /* for `steps`: faces and one diagonal, on two axes */
};

struct target {
    struct hunt *hunt;
    const struct links *links;
    struct pattern_grid *members;
    int64_t pairs;
};

/* Adds the offsets that move along at most `steps` axes. Returns how many pairs they make. */
static int64_t add_box(struct pattern_term *term, const struct pattern_grid *shape, int steps)
{
    int64_t pairs = 0;
    int offsets = 1;
    for (int axis = 0; axis < shape->axes; axis++)
        offsets *= 3;
    for (int code = 0; code < offsets; code++) {
        struct pattern_direction direction = {0};
        int64_t senders = 1;
        int moved = 0;
        for (int axis = 0, rest = code; axis < shape->axes; axis++, rest /= 3) {
            direction.offset[axis] = rest % 3 - 1;
            moved += direction.offset[axis] != 0;
            senders *= shape->dims[axis] - (direction.offset[axis] && !term->periodic[axis]);
        }
        if (steps == HEXAGONAL ? direction.offset[0] == direction.offset[1]
                               : !moved || moved > steps)
            continue;
        VEC_PUSH(&term->directions, direction);
        pairs += senders;
    }
    return pairs;
}

static void try_stencil(const struct target *target, const struct pattern_grid *shape,
                        unsigned rings, int steps)
{
    struct hunt *hunt = target->hunt;
    struct pattern_term term = {.kind = PATTERN_STENCIL};
    for (int axis = 0; axis < shape->axes; axis++) {
        term.periodic[axis] = rings >> axis & 1;
        if (term.periodic[axis] && shape->dims[axis] == 2)
            return;
    }
    int32_t *rank_at = NULL;
    if (add_box(&term, shape, steps) == target->pairs) {
        term.grid = grid_reshape(target->members, hunt->ranks, shape->axes, shape->dims);
        rank_at = match_terms(hunt, target->links, target->members, &term, 1);
    }
    hunt->budget->work -= (double)term.directions.count;
    term_clear(&term);
    if (rank_at) {
        struct pattern_grid *grid = grid_create(hunt->ranks, shape->axes, shape->dims, rank_at);
        stencil_offer(hunt, grid);
        grid_release(grid);
    }
}

/* Each factoring once, with its longest axis first. */
static void try_shapes(const struct target *target, struct pattern_grid shape, int32_t rest)
{
    if (rest == 1 && shape.axes > 1)
        for (unsigned rings = 0; rings < 1U << shape.axes; rings++)
            for (int steps = shape.axes == 2 ? HEXAGONAL : 1; steps <= shape.axes; steps++)
                try_stencil(target, &shape, rings, steps);
    if (shape.axes == GRID_MAX_AXES)
        return;
    int32_t longest = shape.axes ? shape.dims[shape.axes - 1] : rest;
    shape.axes++;
    for (int32_t length = 2; length <= longest && !hunt_over(target->hunt); length++) {
        shape.dims[shape.axes - 1] = length;
        if (rest % length == 0)
            try_shapes(target, shape, rest / length);
    }
}

/* A butterfly in each row, and with several rows a transpose, as in a conjugate gradient. */
static void try_butterflies(const struct target *target, int32_t rows)
{
    struct hunt *hunt = target->hunt;
    int32_t cells = target->members->cells, dims[] = {rows, cells / rows};
    int64_t transposed = rows > 1 ? cells - dims[1] : 0;
    if ((int64_t)cells * __builtin_ctz((unsigned)dims[1]) + transposed != target->pairs)
        return;
    struct pattern_term terms[] = {{.kind = PATTERN_BUTTERFLY, .grid = grid_share(target->members)},
                                   {.kind = PATTERN_TRANSPOSE, .arity = dims[1] / rows}};
    for (int32_t bit = 1; bit < dims[1]; bit *= 2)
        term_add_direction(&terms[0], bit);
    terms[1].grid = grid_reshape(target->members, hunt->ranks, 2, dims);
    term_add_direction(&terms[1], 0);
    int32_t *rank_at = match_terms(hunt, target->links, target->members, terms, rows > 1 ? 2 : 1);
    term_clear(&terms[0]);
    term_clear(&terms[1]);
    if (rank_at) {
        struct pattern_grid *numbered = grid_create(hunt->ranks, 1, &cells, rank_at);
        butterfly_type.recognise(hunt, numbered);
        grid_release(numbered);
    }
}

void match_offer_usual(struct hunt *hunt, const struct links *links, const bool *component)
{
    struct target target = {hunt, links, grid_of_ranks(hunt->ranks, component)};
    int32_t cells = target.members->cells;
    for (int32_t cell = 0; cell < cells; cell++)
        target.pairs += links_degree(links, target.members->rank_at[cell]);
    if (cells >= MIN_CELLS && cells <= MAX_CELLS) {
        try_shapes(&target, (struct pattern_grid){0}, cells);
        if (cells >= MIN_BUTTERFLY && !(cells & (cells - 1))) {
            try_butterflies(&target, 1);
            try_butterflies(&target, 1 << __builtin_ctz((unsigned)cells) / 2);
        }
    }
    grid_release(target.members);
}
