/* Butterflies: members exchange with those whose numbers differ in one bit, as in recursive
 * doubling. With only some of the bits, there is one in each row or column. */
#include "analysis/pattern/library/library.h"

static int32_t flipped(int32_t cell, const void *bit)
{
    return cell ^ *(const int32_t *)bit;
}

static void generate(const struct pattern_term *term, int32_t cell, cell_pairs *pairs)
{
    for (uint32_t i = 0; i < term->directions.count; i++) {
        int32_t partner = flipped(cell, term->directions.items[i].offset);
        if (partner < term->grid->cells)
            VEC_PUSH(pairs, (struct cell_pair){cell, partner, i});
    }
}

/* With the bits from `low` up to, but not including, `end`. */
static void offer(struct hunt *hunt, struct pattern_grid *members, int32_t low, int32_t end)
{
    struct pattern_term term = {.kind = PATTERN_BUTTERFLY, .root = PEER_NONE};
    if (members->cells % end == 0)
        term_slice(&term, members, hunt->ranks, low, end / low);
    else
        term_slice(&term, members, hunt->ranks, 1, members->cells);
    for (int32_t bit = low; bit < end; bit *= 2)
        term_add_direction(&term, bit);
    hunt_offer(hunt, &term);
}

static void recognise(struct hunt *hunt, struct pattern_grid *members)
{
    for (int32_t low = 1, end; low < members->cells; low = 2 * end) {
        for (end = low; end < members->cells; end *= 2)
            if (share_with_partner(hunt, members, flipped, &end) < 0.75)
                break;
        if (end > low)
            offer(hunt, members, low, end);
    }
}

/* The shape promises every stage. On 8 members it is left to the stencil on 2x2x2. */
static bool settle(struct pattern_term *term)
{
    if (term->grid->cells == 8 && term->groups == 1)
        return false;
    return (size_t)1 << term->directions.count >= (size_t)term->group_size;
}

static double cost(const struct pattern_term *term)
{
    return term->directions.count == 1 ? 2.5 : 1.75;
}

const struct pattern_type butterfly_type = {PATTERN_BUTTERFLY, generate, recognise, settle, cost};
