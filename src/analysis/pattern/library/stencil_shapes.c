/* Recognises grids that are numbered row by row: the factorings whose faces carry traffic. */
#include "analysis/pattern/library/library.h"

#include <stdlib.h>

enum {
    SAMPLED_LINKS = 96,
    SHAPES_TRIED = 8,
    LARGE_CELLS = 4096, /* from here on, shapes far behind the best are not worth a full fit */
};

static const double LEAST_PRESENCE = 0.6;

struct shape {
    int axes;
    int32_t lengths[GRID_MAX_AXES]; /* the fastest axis first */
    double bytes;                   /* on its faces, a cell */
};

struct factoring {
    struct hunt *hunt;
    const struct pattern_grid *members;
    VEC(int32_t) divisors;
    VEC(struct shape) shapes;
};

/* The bytes a cell on the links along an axis, less those that absent links would be given; or -1
 * if too many are absent. */
static double axis_bytes(const struct factoring *factoring, int32_t stride, int32_t length)
{
    const struct pattern_grid *members = factoring->members;
    size_t links = (size_t)(members->cells / length) * (size_t)(length - 1);
    size_t count = sample_size(links, SAMPLED_LINKS), absent = 0;
    double bytes = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t link = (int32_t)sample_at(links, SAMPLED_LINKS, i);
        int32_t cell = link + link / (stride * (length - 1)) * stride;
        double both = remainder_both_ways(factoring->hunt->left, members->rank_at[cell],
                                          members->rank_at[cell + stride]);
        factoring->hunt->budget->work -= 2;
        bytes += both;
        absent += both == 0;
        if ((double)absent > (1 - LEAST_PRESENCE) * (double)count)
            return -1;
    }
    double presence = 1 - (double)absent / (double)count;
    return bytes / (double)count * (2 * presence - 1) / presence * (length - 1) / length;
}

static void extend(struct factoring *factoring, struct shape shape, int32_t stride)
{
    int32_t rest = factoring->members->cells / stride;
    if (rest == 1) {
        VEC_PUSH(&factoring->shapes, shape);
        return;
    }
    VEC_FOR (length, &factoring->divisors) {
        if (rest % *length || (shape.axes == GRID_MAX_AXES - 1 && *length != rest) ||
            factoring->hunt->budget->work <= 0)
            continue;
        double bytes = axis_bytes(factoring, stride, *length);
        if (bytes < 0)
            continue;
        struct shape longer = shape;
        longer.lengths[longer.axes++] = *length;
        longer.bytes += bytes;
        extend(factoring, longer, stride * *length);
    }
}

static int compare_shapes(const void *left, const void *right)
{
    const struct shape *a = left, *b = right;
    if (a->bytes != b->bytes)
        return COMPARE(b->bytes, a->bytes);
    for (int axis = 0; axis < GRID_MAX_AXES; axis++)
        if (a->lengths[axis] != b->lengths[axis])
            return COMPARE(b->lengths[axis], a->lengths[axis]);
    return 0;
}

void stencil_recognise(struct hunt *hunt, struct pattern_grid *members)
{
    struct factoring factoring = {hunt, members};
    for (int32_t length = 2; length <= members->cells; length++)
        if (members->cells % length == 0)
            VEC_PUSH(&factoring.divisors, length);
    extend(&factoring, (struct shape){0}, 1);

    struct shape *shapes = factoring.shapes.items;
    vec_sort(shapes, factoring.shapes.count, sizeof *shapes, compare_shapes);
    for (size_t i = 0; i < factoring.shapes.count && i < SHAPES_TRIED && !hunt_over(hunt); i++) {
        if (members->cells >= LARGE_CELLS && shapes[i].bytes < 0.75 * shapes[0].bytes)
            break;
        int32_t dims[GRID_MAX_AXES];
        for (int axis = 0; axis < shapes[i].axes; axis++)
            dims[axis] = shapes[i].lengths[shapes[i].axes - 1 - axis];
        struct pattern_grid *grid = grid_reshape(members, hunt->ranks, shapes[i].axes, dims);
        stencil_offer(hunt, grid);
        grid_release(grid);
    }
    free(factoring.divisors.items);
    free(shapes);
}
