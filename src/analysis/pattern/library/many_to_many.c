/* Many-to-many: each member sends to every other, or to every other of its row, column or group. */
#include "analysis/pattern/library/library.h"
#include "base/memory.h"

#include <stdlib.h>

enum {
    MIN_GROUP = 3
};

struct slices {
    int32_t stride, size;
};

static void generate(const struct pattern_term *term, int32_t cell, cell_pairs *pairs)
{
    int32_t stride = grid_stride(term->grid, __builtin_ctz(term->spans));
    int32_t other = cell - cell / stride % term->group_size * stride;
    for (int32_t i = 0; i < term->group_size; i++, other += stride)
        if (other != cell)
            VEC_PUSH(pairs, (struct cell_pair){cell, other, 0});
}

static int32_t any_in_group(int32_t cell, const void *context)
{
    const struct slices *slices = context;
    int32_t position = cell / slices->stride % slices->size;
    int32_t ahead = 1 + (int32_t)(hash_mix((uint64_t)cell + 1) % (uint64_t)(slices->size - 1));
    return cell + ((position + ahead) % slices->size - position) * slices->stride;
}

static bool could_fill(const struct hunt *hunt, double cells, int32_t size)
{
    return 0.7 * cells * (size - 1) <= hunt->left->open_pairs;
}

static void offer(struct hunt *hunt, struct pattern_grid *members, struct slices slices)
{
    if (hunt_over(hunt) || share_with_partner(hunt, members, any_in_group, &slices) < 0.7)
        return;
    struct pattern_term term = {.kind = PATTERN_MANY_TO_MANY, .root = PEER_NONE};
    term_slice(&term, members, hunt->ranks, slices.stride, slices.size);
    term_add_direction(&term, 0);
    hunt_offer(hunt, &term);
}

static void recognise(struct hunt *hunt, struct pattern_grid *members)
{
    int32_t cells = members->cells;
    for (int32_t size = cells; size >= MIN_GROUP; size--) {
        if (!could_fill(hunt, cells, size) || cells % size)
            continue;
        for (int32_t stride = 1; stride <= cells / size; stride++)
            if (cells / size % stride == 0)
                offer(hunt, members, (struct slices){stride, size});
    }
}

void many_to_many_offer_groups(struct hunt *hunt, const struct components *components)
{
    int32_t size = 0, cells = 0;
    VEC_FOR (other, &components->sizes)
        size = *other > size ? *other : size;
    int32_t *next = xcalloc(components->sizes.count, sizeof *next); /* each group's free cell */
    for (size_t i = 0; i < components->sizes.count; i++) {
        next[i] = components->sizes.items[i] == size ? cells : -1;
        cells += next[i] >= 0 ? size : 0;
    }
    if (size >= MIN_GROUP && cells > size && could_fill(hunt, cells, size)) {
        int32_t *rank_at = xcalloc((size_t)cells, sizeof *rank_at);
        for (int32_t rank = 0; rank < hunt->ranks; rank++)
            if (components->of[rank] >= 0 && next[components->of[rank]] >= 0)
                rank_at[next[components->of[rank]]++] = rank;
        struct pattern_grid *members = grid_create(hunt->ranks, 1, &cells, rank_at);
        offer(hunt, members, (struct slices){1, size});
        grid_release(members);
    }
    free(next);
}

static double cost(const struct pattern_term *term)
{
    return term->grid->axes - 1;
}

const struct pattern_type many_to_many_type = {PATTERN_MANY_TO_MANY, generate, recognise,
                                               .cost = cost};
