/* Halos between the blocks of a recursive bisection, in which the axes are cut in turn and each cut
 * divides the volume as it divides the ranks. Unless the ranks are a power of two, the blocks form
 * no grid. A direction says on which side, if any, the two blocks touch along each axis. */
#include "analysis/pattern/cover.h"
#include "analysis/pattern/library/library.h"

#include <math.h>
#include <string.h>

enum {
    MAX_AXES = 3,
    MIN_CELLS = 5,
    SAMPLED_CELLS = 256,
    PAIRS_A_PARAMETER = 3,
};

static const double SAME_PLACE = 1e-9;
static const double NEEDED_PRESENCE = 0.9;

/* The part of the unit cube that belongs to `count` cells from `first` on. */
struct block {
    int32_t first, count;
    int depth;
    double low[MAX_AXES], high[MAX_AXES];
};

static struct block whole(const struct pattern_term *term)
{
    return (struct block){.count = term->grid->cells, .high = {1, 1, 1}};
}

static struct block half_of(const struct pattern_term *term, struct block block, bool upper)
{
    int axis = block.depth++ % term->cuts.axes;
    int32_t lower = (block.count + term->cuts.larger_first) / 2;
    double cut = block.low[axis] + (block.high[axis] - block.low[axis]) * lower / block.count;
    (upper ? block.low : block.high)[axis] = cut;
    block.first += upper ? lower : 0;
    block.count = upper ? block.count - lower : lower;
    return block;
}

static struct block block_of(const struct pattern_term *term, int32_t cell)
{
    struct block block = whole(term);
    while (block.count > 1) {
        struct block upper = half_of(term, block, true);
        block = cell >= upper.first ? upper : half_of(term, block, false);
    }
    return block;
}

/* Negative for blocks that are apart. */
static double overlap(const struct block *a, const struct block *b, int axis)
{
    return fmin(a->high[axis], b->high[axis]) - fmax(a->low[axis], b->low[axis]);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the logarithm of the ranks */
static void add_neighbours(const struct pattern_term *term, const struct block *own,
                           struct block within, cell_pairs *pairs)
{
    int32_t offset[GRID_MAX_AXES] = {0};
    for (int axis = 0; axis < term->cuts.axes; axis++) {
        double length = overlap(own, &within, axis);
        if (length < -SAME_PLACE)
            return;
        if (length < SAME_PLACE)
            offset[axis] = within.low[axis] > own->low[axis] ? 1 : -1;
    }
    if (within.count > 1) {
        add_neighbours(term, own, half_of(term, within, false), pairs);
        add_neighbours(term, own, half_of(term, within, true), pairs);
        return;
    }
    for (uint32_t i = 0; i < term->directions.count; i++)
        if (!memcmp(term->directions.items[i].offset, offset, sizeof offset))
            VEC_PUSH(pairs, (struct cell_pair){own->first, within.first, i});
}

static void generate(const struct pattern_term *term, int32_t cell, cell_pairs *pairs)
{
    struct block own = block_of(term, cell);
    add_neighbours(term, &own, whole(term), pairs);
}

double bisection_contact(const struct pattern_term *term, const struct cell_pair *pair)
{
    struct block from = block_of(term, pair->from), to = block_of(term, pair->to);
    double contact = 1, blocks_across = pow(term->grid->cells, 1.0 / term->cuts.axes);
    for (int axis = 0; axis < term->cuts.axes; axis++)
        if (!term->directions.items[pair->direction].offset[axis])
            contact *= overlap(&from, &to, axis) * blocks_across;
    return contact;
}

static void add_all_directions(struct pattern_term *term)
{
    int count = term->cuts.axes == 2 ? 9 : 27;
    for (int code = 0; code < count; code++) {
        struct pattern_direction direction = {0};
        for (int axis = 0, rest = code; axis < term->cuts.axes; axis++, rest /= 3)
            direction.offset[axis] = rest % 3 - 1;
        if (code != count / 2)
            VEC_PUSH(&term->directions, direction);
    }
}

/* Keeps the directions whose pairs mostly have traffic, each with its mean bytes, as `most_cells`
 * cells show them. Returns whether nearly all faces have traffic, and the pairs are enough. */
static bool keep_used_directions(struct pattern_term *term, const struct comm_graph *graph,
                                 size_t most_cells)
{
    size_t count = term->directions.count;
    pair_list *cover = cover_create(graph, term, most_cells);
    double faces = 0, used_faces = 0, pairs = 0;
    term->directions.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct pattern_direction direction = term->directions.items[i];
        double used = 0, bytes = 0;
        VEC_FOR (pair, &cover[i]) {
            used += *pair != INDEX_NONE;
            bytes += *pair != INDEX_NONE ? graph->bytes[*pair] : 0;
        }
        direction.pairs = (double)cover[i].count;
        if (stencil_face_axis(&direction) >= 0) {
            faces += direction.pairs;
            used_faces += used;
        }
        if (2 * used > direction.pairs && bytes > 0) {
            direction.scale = bytes / used;
            term->directions.items[term->directions.count++] = direction;
            pairs += used;
        }
    }
    cover_destroy(cover, count);
    return pairs > 0 && used_faces >= NEEDED_PRESENCE * faces &&
           pairs >= PAIRS_A_PARAMETER * (double)term->directions.count;
}

bool bisection_propose(const struct comm_graph *graph, int variant, struct pattern_term *term)
{
    if (graph->ranks < MIN_CELLS || !(graph->ranks & (graph->ranks - 1)))
        return false;
    *term = (struct pattern_term){
        .kind = PATTERN_BISECTION,
        .root = PEER_NONE,
        .grid = grid_of_ranks(graph->ranks, NULL),
        .cuts = {.axes = MAX_AXES - variant / 2, .larger_first = variant % 2},
    };
    add_all_directions(term);
    if (keep_used_directions(term, graph, SAMPLED_CELLS) && keep_used_directions(term, graph, 0))
        return true;
    term_clear(term);
    return false;
}

const struct pattern_type bisection_type = {.kind = PATTERN_BISECTION, .generate = generate};
