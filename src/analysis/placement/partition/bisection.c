/* Recursive multilevel bisection: contract heavy edges, split the small graph, refine on the way
 * back. */
#include "analysis/placement/partition/steps.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    COARSEST = 24,      /* vertices */
    SEEDS = 3,          /* for growing a side of the coarsest graph */
    SHUFFLE_SPAN = 512, /* vertices are visited in a random order only this far, for the cache */
    SHRINK_FOR_TRIES = 8,
};

struct split {
    int32_t total, target;
    uint64_t *random;
};

static int32_t *visiting_order(int32_t count, uint64_t *random)
{
    int32_t *order = xcalloc(count, sizeof *order);
    for (int32_t i = 0; i < count; i++) {
        int32_t other = i - random_below(random, i % SHUFFLE_SPAN + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

/* The free neighbour with the most weight for its mass, or -1. */
static int32_t best_mate(const struct cut_graph *graph, const int32_t *mate, int32_t v,
                         int32_t room, uint64_t salt)
{
    int32_t best = -1;
    double best_rating = 0;
    EDGES_OF (edge, graph, v) {
        int32_t other = graph->to[edge], mass = cut_graph_mass(graph, other);
        if (mate[other] >= 0 || mass > room)
            continue;
        double weight = (double)graph->weight[edge];
        double jitter = 4096 + (double)((salt * (uint64_t)(other + 1)) >> 56);
        double rating = weight * weight * jitter / mass;
        if (rating > best_rating) {
            best_rating = rating;
            best = other;
        }
    }
    return best;
}

/* Numbers matched pairs in `coarse`, and returns how many numbers there are. */
static int32_t match(const struct cut_graph *graph, const struct split *split, int32_t *coarse)
{
    int32_t count = graph->vertices, heaviest = 2 + 2 * split->total / COARSEST, lonely = -1;
    int32_t *order = visiting_order(count, split->random);
    int32_t *mate = memset(xcalloc(count, sizeof *mate), -1, count * sizeof *mate);
    for (int32_t i = 0; i < count; i++) {
        int32_t v = order[i], room = heaviest - cut_graph_mass(graph, v);
        if (mate[v] >= 0)
            continue;
        int32_t other = best_mate(graph, mate, v, room, random_next(split->random));
        if (graph->first[v] == graph->first[v + 1]) {
            other = lonely >= 0 && cut_graph_mass(graph, lonely) <= room ? lonely : -1;
            lonely = other < 0 ? v : -1;
        }
        mate[v] = other < 0 ? v : other;
        mate[mate[v]] = v;
    }
    int32_t numbers = 0;
    for (int32_t v = 0; v < count; v++)
        coarse[v] = mate[v] < v ? coarse[mate[v]] : numbers++;
    free(order);
    free(mate);
    return numbers;
}

/* Tight, since the finest level must pay back the difference wherever the cut then runs. */
static int32_t tolerance_of(const struct cut_graph *graph, const struct split *split)
{
    return graph->mass ? split->total / graph->vertices + split->total / 1000 : 0;
}

static void keep_better(const struct cut_graph *graph, const int32_t *trial, int64_t cut,
                        int32_t *side, int64_t *best)
{
    if (cut < *best) {
        *best = cut;
        memcpy(side, trial, graph->vertices * sizeof *side);
    }
}

/* Refinement first restores the balance, so it grows a side from a single vertex. */
static int64_t grow(const struct cut_graph *graph, const struct split *split, int32_t *side)
{
    int32_t *trial = xcalloc(graph->vertices, sizeof *trial);
    int64_t best = INT64_MAX;
    for (int seed = 0; seed < SEEDS; seed++) {
        for (int32_t v = 0; v < graph->vertices; v++)
            trial[v] = seed % 2;
        trial[random_below(split->random, graph->vertices)] ^= 1;
        int64_t cut = sides_refine(graph, split->target, tolerance_of(graph, split), trial);
        keep_better(graph, trial, cut, side, &best);
    }
    free(trial);
    return best;
}

static int64_t bisect(const struct cut_graph *graph, const struct split *split, int tries,
                      int32_t *side);

static int64_t bisect_coarser(const struct cut_graph *graph, const struct split *split, int tries,
                              int32_t *side)
{
    if (graph->vertices <= COARSEST)
        return grow(graph, split, side);
    int32_t *coarse_of = xcalloc(graph->vertices, sizeof *coarse_of);
    int32_t count = match(graph, split, coarse_of);
    if (count > graph->vertices - graph->vertices / 12) {
        free(coarse_of);
        return grow(graph, split, side);
    }
    struct cut_graph *coarse = cut_graph_contract(graph, coarse_of, count);
    int32_t *coarse_side = xcalloc(count, sizeof *coarse_side);
    bisect(coarse, split, tries, coarse_side);
    for (int32_t v = 0; v < graph->vertices; v++)
        side[v] = coarse_side[coarse_of[v]];
    cut_graph_destroy(coarse);
    free(coarse_side);
    free(coarse_of);
    return sides_refine(graph, split->target, tolerance_of(graph, split), side);
}

/* The tries share the finest levels of a large graph, which cost most and decide least. */
static int64_t bisect(const struct cut_graph *graph, const struct split *split, int tries,
                      int32_t *side)
{
    bool fine = graph->vertices > 4 * COARSEST && graph->vertices > split->total / SHRINK_FOR_TRIES;
    if (tries == 1 || fine)
        return bisect_coarser(graph, split, tries, side);
    int32_t *trial = xcalloc(graph->vertices, sizeof *trial);
    int64_t best = INT64_MAX;
    for (int i = 0; i < tries && best > 0; i++)
        keep_better(graph, trial, bisect_coarser(graph, split, 1, trial), side, &best);
    free(trial);
    return best;
}

struct recursion {
    struct parts parts;
    int tries;
    uint64_t *random;
    struct progress *progress;
    int32_t *scratch, *part;
};

/* Gives the parts `low` to `high` - 1 the vertices of `graph`, which `names` has the numbers of. */
static void divide(const struct recursion *all, const struct cut_graph *graph, const int32_t *names,
                   int32_t low, int32_t high)
{
    if (high - low == 1 || !graph->vertices) {
        for (int32_t v = 0; v < graph->vertices; v++)
            all->part[names ? names[v] : v] = low;
        return;
    }
    step_show(all->progress, "Dividing the ranks", low, all->parts.count);
    int32_t bounds[] = {low, low + (high - low) / 2, high};
    struct split split = {graph->vertices, 0, all->random};
    for (int32_t p = low; p < bounds[1]; p++)
        split.target += all->parts.sizes[p];
    int32_t *side = xcalloc(graph->vertices, sizeof *side);
    bisect(graph, &split, all->tries, side);
    struct members sides = members_of(side, graph->vertices, 2);
    free(side);
    for (int s = 0; s < 2; s++) {
        int32_t *members = sides.items + sides.first[s], count = members_count(&sides, s);
        struct cut_graph *half = cut_graph_among(graph, members, count, all->scratch);
        for (int32_t i = 0; names && i < count; i++)
            members[i] = names[members[i]];
        divide(all, half, members, bounds[s], bounds[s + 1]);
        cut_graph_destroy(half);
    }
    members_clear(&sides);
}

void start_by_bisection(const struct cut_graph *graph, struct parts parts, int tries,
                        uint64_t *random, struct progress *progress, int32_t *part)
{
    struct recursion all = {
        parts, tries, random, progress, xcalloc(graph->vertices, sizeof(int32_t)), part};
    divide(&all, graph, NULL, 0, parts.count);
    free(all.scratch);
}
