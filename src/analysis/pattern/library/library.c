/* The list of known patterns, and what their recognisers share. */
#include "analysis/pattern/library/library.h"

enum {
    SAMPLED_CELLS = 64
};

const struct pattern_type *const pattern_types[] = {
    &many_to_many_type, &stencil_type,   &sweep_type,     &broadcast_type,
    &reduce_type,       &butterfly_type, &transpose_type, &tree_type,
    &ring_type,         &shift_type,     &bisection_type, NULL,
};

const struct pattern_type *pattern_type_of(enum pattern_kind kind)
{
    const struct pattern_type *const *type = pattern_types;
    while (*type && (*type)->kind != kind)
        type++;
    return *type;
}

double share_with_partner(const struct hunt *hunt, const struct pattern_grid *members,
                          int32_t (*partner)(int32_t cell, const void *context),
                          const void *context)
{
    size_t cells = (size_t)members->cells;
    double pairs = 0, open = 0;
    for (size_t i = 0; i < sample_size(cells, SAMPLED_CELLS); i++) {
        int32_t cell = (int32_t)sample_at(cells, SAMPLED_CELLS, i), other = partner(cell, context);
        if (other < 0 || other == cell || other >= members->cells)
            continue;
        pairs++;
        open += remainder_between(hunt->left, members->rank_at[cell], members->rank_at[other]) > 0;
    }
    hunt->budget->work -= pairs;
    return pairs > 0 ? open / pairs : 0;
}
