/* Trees: binomial ones and heaps, away from a root or toward it. Members count on from the root. */
#include "analysis/pattern/library/library.h"

enum {
    MAX_ARITY = 16,
    MIN_CELLS = 6,
    ROOTS = 4,
};

static int32_t position_of(const struct pattern_term *term, int32_t cell)
{
    int32_t root = term->grid->cell_of[term->root];
    return cell >= root ? cell - root : cell - root + term->grid->cells;
}

int32_t tree_parent(const struct pattern_term *term, int32_t position)
{
    if (term->tree == TREE_HEAP)
        return (position - 1) / term->arity;
    if (term->tree == TREE_BINOMIAL)
        return position & (position - 1);
    return position ^ (1 << (31 - __builtin_clz((unsigned)position)));
}

bool tree_heap_fits(int32_t arity, int32_t cells)
{
    return arity <= MAX_ARITY && 2 * arity < cells;
}

/* -1 for the root. */
static int32_t parent_of(int32_t cell, const struct pattern_term *term)
{
    int32_t position = position_of(term, cell);
    if (position == 0)
        return -1;
    return (tree_parent(term, position) + term->grid->cell_of[term->root]) % term->grid->cells;
}

/* A direction's second offset, unless it is 0, confines it to children that far from their parent.
 */
static void generate(const struct pattern_term *term, int32_t cell, cell_pairs *pairs)
{
    int32_t parent = parent_of(cell, term);
    for (uint32_t i = 0; parent >= 0 && i < term->directions.count; i++) {
        const int32_t *offset = term->directions.items[i].offset;
        if (offset[1] && offset[1] != position_of(term, cell) - position_of(term, parent))
            continue;
        VEC_PUSH(pairs, offset[0] > 0 ? (struct cell_pair){parent, cell, i}
                                      : (struct cell_pair){cell, parent, i});
    }
}

static void offer(struct hunt *hunt, struct pattern_term term, bool by_stage)
{
    grid_share(term.grid);
    for (int32_t way = 1; way >= -1; way -= 2) {
        if (!by_stage)
            term_add_direction(&term, way);
        for (int32_t stage = 1; by_stage && stage < term.grid->cells; stage *= 2)
            VEC_PUSH(&term.directions, (struct pattern_direction){.offset = {way, stage}});
    }
    hunt_offer(hunt, &term);
}

void tree_offer(struct hunt *hunt, struct pattern_term shape)
{
    offer(hunt, shape, false);
    if (shape.tree != TREE_HEAP)
        offer(hunt, shape, true);
}

/* A tree by stages, as for a gather whose messages double, needs all of them. */
static bool settle(struct pattern_term *term)
{
    double pairs = 0;
    VEC_FOR (direction, &term->directions)
        pairs += direction->pairs;
    return pairs == term->grid->cells - 1 || pairs == 2.0 * (term->grid->cells - 1);
}

/* The first member, the busiest, and one that only sends or only receives. */
static void choose_roots(const struct hunt *hunt, const struct pattern_grid *members,
                         int32_t roots[ROOTS])
{
    for (int i = 0; i < ROOTS; i++)
        roots[i] = members->rank_at[0];
    for (int32_t cell = 1; cell < members->cells; cell++) {
        int32_t rank = members->rank_at[cell];
        int32_t out = hunt->sent[rank].peers, in = hunt->received[rank].peers;
        if (out + in > hunt->sent[roots[1]].peers + hunt->received[roots[1]].peers)
            roots[1] = rank;
        if (out > 1 && !in)
            roots[2] = rank;
        if (in > 1 && !out)
            roots[3] = rank;
    }
}

static void recognise(struct hunt *hunt, struct pattern_grid *members)
{
    /* Among dense pairs every tree is there, and none stands out. */
    double possible = (double)hunt->active_ranks * hunt->active_ranks;
    if (members->cells < MIN_CELLS || 2 * hunt->left->open_pairs > possible)
        return;
    int32_t roots[ROOTS];
    choose_roots(hunt, members, roots);
    for (int i = 0; i < ROOTS && !hunt_over(hunt); i++) {
        if (i > 0 && (roots[i] == roots[0] || (i > 1 && roots[i] == roots[1])))
            continue;
        struct pattern_term term = {.kind = PATTERN_TREE, .root = roots[i], .grid = members};
        for (term.tree = TREE_BINOMIAL; term.tree < TREE_HEAP; term.tree++)
            tree_offer(hunt, term);
        for (term.arity = 2; tree_heap_fits(term.arity, members->cells); term.arity++)
            tree_offer(hunt, term);
    }
}

static double cost(const struct pattern_term *term)
{
    return term->directions.items[0].offset[1] ? 2.5 : 1.5;
}

const struct pattern_type tree_type = {PATTERN_TREE, generate, recognise, settle, cost};
