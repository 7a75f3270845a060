/* Evens out a load: deals the heaviest pieces first to the emptiest part, then exchanges vertices
 * out of the fullest. Mixed with traffic, the pieces are halves, quarters or eighths of parts. */
#include "analysis/placement/level.h"

#include "base/memory.h"
#include "base/vec.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXCHANGE_BUDGET = 100000000, /* pairs of vertices looked at */
    PARTNERS = 8,                /* parts that the fullest one tries, once it has an offer */
    MOST_PIECES = 8,
};

struct leveller {
    const struct cut_graph *graph;
    struct parts parts;
    const int32_t *capacities;
    const double *load;
};

struct weighed {
    double load;
    int32_t id;
};

static int heaviest_first(const void *left, const void *right)
{
    const struct weighed *a = left, *b = right;
    return a->load != b->load ? COMPARE(b->load, a->load) : COMPARE(a->id, b->id);
}

static double per_capacity(const struct leveller *all, int32_t p, double load)
{
    return all->capacities ? load / all->capacities[p] : load;
}

static double *levels_of(const struct leveller *all, const int32_t *part)
{
    double *levels = xcalloc(all->parts.count, sizeof *levels);
    for (int32_t v = 0; v < all->graph->vertices; v++)
        levels[part[v]] += per_capacity(all, part[v], all->load[v]);
    return levels;
}

static double highest_level(const struct leveller *all, const int32_t *part)
{
    double *levels = levels_of(all, part), highest = 0;
    for (int32_t p = 0; p < all->parts.count; p++)
        highest = fmax(highest, levels[p]);
    free(levels);
    return highest;
}

/* Puts `entry` at the top of a heap with the lightest first, and lets it sink. */
static void sink(struct weighed *heap, int32_t count, struct weighed entry)
{
    int32_t at = 0;
    for (int32_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heaviest_first(&heap[child + 1], &heap[child]) > 0;
        if (heaviest_first(&heap[child], &entry) <= 0)
            break;
        heap[at] = heap[child];
    }
    heap[at] = entry;
}

/* Sets the part of each piece. `room` has how many each part takes, and is used up. */
static void deal(const struct leveller *all, struct weighed *pieces, int32_t count, int32_t *room,
                 int32_t *part_of)
{
    struct weighed *heap = xcalloc(all->parts.count, sizeof *heap);
    int32_t open = 0;
    for (int32_t p = all->parts.count - 1; p >= 0; p--) {
        if (room[p])
            heap[open++] = (struct weighed){0, p};
    }
    vec_sort(pieces, count, sizeof *pieces, heaviest_first);
    for (int32_t i = 0; i < count; i++) {
        struct weighed top = heap[0];
        part_of[pieces[i].id] = top.id;
        top.load += per_capacity(all, top.id, pieces[i].load);
        struct weighed next = --room[top.id] ? top : heap[--open];
        sink(heap, open, next);
    }
    free(heap);
}

static void deal_vertices(const struct leveller *all, int32_t *part)
{
    struct weighed *pieces = xcalloc(all->graph->vertices, sizeof *pieces);
    for (int32_t v = 0; v < all->graph->vertices; v++)
        pieces[v] = (struct weighed){all->load[v], v};
    int32_t *room = numbers_copy(all->parts.sizes, all->parts.count);
    deal(all, pieces, all->graph->vertices, room, part);
    free(room);
    free(pieces);
}

/* Cuts each part that is as large as the first into `split` pieces, and deals those anew. */
static void deal_pieces(const struct leveller *all, int32_t split, int32_t *part)
{
    int32_t vertices = all->graph->vertices, size = all->parts.sizes[0], count = 0;
    int32_t sizes[MOST_PIECES];
    for (int32_t i = 0; i < split; i++)
        sizes[i] = size / split;
    struct members members = members_of(part, vertices, all->parts.count);
    struct weighed *pieces = xcalloc((size_t)all->parts.count * split, sizeof *pieces);
    int32_t *room = xcalloc(all->parts.count, sizeof *room), *local = xcalloc(size, sizeof *local);
    int32_t *scratch = xcalloc(vertices, sizeof *scratch);
    for (int32_t p = 0; p < all->parts.count; p++) {
        if (all->parts.sizes[p] != size)
            continue;
        const int32_t *own = members.items + members.first[p];
        struct cut_graph *among = cut_graph_among(all->graph, own, size, scratch);
        partition(among, (struct parts){split, sizes},
                  &(struct partition_options){.effort = EFFORT_QUICK}, local);
        cut_graph_destroy(among);
        for (int32_t i = 0; i < size; i++) {
            int32_t piece = count + local[i];
            pieces[piece] = (struct weighed){pieces[piece].load + all->load[own[i]], piece};
            part[own[i]] = -1 - piece;
        }
        count += room[p] = split;
    }
    deal(all, pieces, count, room, scratch);
    for (int32_t v = 0; v < vertices; v++)
        part[v] = part[v] < 0 ? scratch[-1 - part[v]] : part[v];
    members_clear(&members);
    free(pieces);
    free(room);
    free(local);
    free(scratch);
}

struct exchanger {
    const struct leveller *all;
    int32_t *part;
    struct members members;
    double *levels, *gains;
    double bound;
    bool mind_cut;
    int64_t work;
};

struct exchange {
    int32_t *out, *in; /* places among the members */
    double score;
};

/* An exchange must lower the higher of the two levels. Minding the cut, the least loss for that
 * relief is best. */
static void consider(struct exchanger *ex, int32_t full, int32_t other, struct exchange *best)
{
    const struct leveller *all = ex->all;
    int32_t *items = ex->members.items;
    const int32_t *first = ex->members.first;
    for (int32_t j = first[other]; ex->mind_cut && j < first[other + 1]; j++)
        ex->gains[j] = (double)cut_graph_gain(all->graph, ex->part, items[j], full);
    double from_share = per_capacity(all, full, 1), to_share = per_capacity(all, other, 1);
    for (int32_t i = first[full]; i < first[full + 1] && ex->work < EXCHANGE_BUDGET; i++) {
        ex->work += members_count(&ex->members, other);
        double gain =
            ex->mind_cut ? (double)cut_graph_gain(all->graph, ex->part, items[i], other) : 0;
        for (int32_t j = first[other]; j < first[other + 1]; j++) {
            double moved = all->load[items[i]] - all->load[items[j]];
            double here = ex->levels[full] - moved * from_share;
            double there = ex->levels[other] + moved * to_share;
            double higher = here > there ? here : there;
            double relief = ex->levels[full] - (higher > ex->bound ? higher : ex->bound);
            if (relief <= ex->levels[full] * 1e-9)
                continue;
            double loss = ex->mind_cut ? -gain - ex->gains[j] : 0;
            double score = loss > 0 ? -loss / relief : relief - loss;
            if (!best->out || score > best->score)
                *best = (struct exchange){&items[i], &items[j], score};
        }
    }
}

static bool relieve_fullest(struct exchanger *ex)
{
    const struct leveller *all = ex->all;
    int32_t count = all->parts.count, full = 0, empty = 0;
    for (int32_t p = 1; p < count; p++) {
        full = ex->levels[p] > ex->levels[full] ? p : full;
        empty = ex->levels[p] < ex->levels[empty] ? p : empty;
    }
    ex->work += count;
    if (ex->levels[full] <= ex->bound)
        return false;
    struct exchange best = {0};
    for (int32_t i = 0; i < count && (i < PARTNERS || !best.out) && ex->work < EXCHANGE_BUDGET; i++)
        consider(ex, full, (empty + i) % count, &best);
    if (!best.out)
        return false;
    int32_t out = *best.out, in = *best.in, other = ex->part[in];
    ex->levels[full] -= per_capacity(all, full, all->load[out] - all->load[in]);
    ex->levels[other] += per_capacity(all, other, all->load[out] - all->load[in]);
    ex->part[ *best.out = in] = full;
    ex->part[ *best.in = out] = other;
    return true;
}

static void exchange_down_to(const struct leveller *all, double bound, bool mind_cut, int32_t *part)
{
    struct exchanger ex = {
        .all = all,
        .part = part,
        .members = members_of(part, all->graph->vertices, all->parts.count),
        .levels = levels_of(all, part),
        .gains = xcalloc(all->graph->vertices, sizeof *ex.gains),
        .bound = bound,
        .mind_cut = mind_cut,
    };
    while (relieve_fullest(&ex))
        continue;
    members_clear(&ex.members);
    free(ex.levels);
    free(ex.gains);
}

/* Replaces `even` by what has the least cut among the changes to `start` that stay in bounds. */
static void mix(const struct leveller *all, const int32_t *start, double bound, int32_t *even)
{
    const struct cut_graph *graph = all->graph;
    for (int32_t split = 1; split <= MOST_PIECES && split <= all->parts.sizes[0]; split++) {
        if (all->parts.sizes[0] % split)
            continue;
        int32_t *trial = numbers_copy(start, graph->vertices);
        if (split > 1)
            deal_pieces(all, split, trial);
        exchange_down_to(all, bound, true, trial);
        if (highest_level(all, trial) <= bound * (1 + 1e-8) &&
            cut_graph_cut(graph, trial) < cut_graph_cut(graph, even))
            memcpy(even, trial, graph->vertices * sizeof *even);
        free(trial);
    }
}

void level_loads(const struct cut_graph *graph, struct parts parts, const int32_t *capacities,
                 struct level_goal goal, int32_t *part)
{
    if (!goal.load || parts.count < 2)
        return;
    struct leveller all = {graph, parts, capacities, goal.load};
    int32_t *even = xcalloc(graph->vertices, sizeof *even);
    deal_vertices(&all, even);
    exchange_down_to(&all, 0, false, even);
    double bound = highest_level(&all, even) * (1 + (goal.mixed ? goal.tolerance : 1e-9));
    if (highest_level(&all, part) > bound) {
        if (goal.mixed)
            mix(&all, part, bound, even);
        memcpy(part, even, graph->vertices * sizeof *part);
    }
    free(even);
}
