/* Improves a bisection: moves the best vertex even at a loss, then goes back to the best state. */
#include "analysis/placement/partition/steps.h"
#include "base/memory.h"

#include <stdlib.h>

enum {
    OUTSIDE = -1, /* places in a heap that are none */
    LOCKED = -2,
    MOST_PASSES = 10,
    LEAST_PATIENCE = 12, /* moves without a better state */
    MOST_PATIENCE = 300,
};

struct entry {
    int64_t gain;
    int32_t vertex;
};

struct heap {
    struct entry *items;
    int32_t count;
};

struct sides {
    const struct cut_graph *graph;
    int32_t *side;
    int64_t *gain, *strength;
    int32_t *place, *moved;
    struct heap heaps[2];
    int64_t cut;
    int32_t excess, tolerance; /* of side 0's mass */
};

/* Puts `entry` where it belongs, starting from the free place `at`. The newest of equals rises, so
 * that a run of moves stays in one area. */
static inline void settle(struct heap *heap, int32_t *place, int32_t at, struct entry entry)
{
    struct entry *items = heap->items;
    int32_t from = at;
    while (at > 0 && items[(at - 1) / 2].gain <= entry.gain) {
        items[at] = items[(at - 1) / 2];
        place[items[at].vertex] = at;
        at = (at - 1) / 2;
    }
    for (int32_t child; at >= from && (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && items[child + 1].gain > items[child].gain;
        if (items[child].gain <= entry.gain)
            break;
        items[at] = items[child];
        place[items[at].vertex] = at;
    }
    items[at] = entry;
    place[entry.vertex] = at;
}

static inline void enqueue(struct sides *sides, int32_t v)
{
    struct heap *heap = &sides->heaps[sides->side[v]];
    int32_t at = sides->place[v] == OUTSIDE ? heap->count++ : sides->place[v];
    settle(heap, sides->place, at, (struct entry){sides->gain[v], v});
}

static int32_t take_best(struct sides *sides, int from)
{
    struct heap *heap = &sides->heaps[from];
    int32_t v = heap->items[0].vertex;
    if (--heap->count)
        settle(heap, sides->place, 0, heap->items[heap->count]);
    sides->place[v] = LOCKED;
    return v;
}

static inline void flip(struct sides *sides, int32_t v, bool requeue)
{
    const struct cut_graph *graph = sides->graph;
    int32_t now = sides->side[v] ^= 1;
    sides->excess += now ? -cut_graph_mass(graph, v) : cut_graph_mass(graph, v);
    sides->cut -= sides->gain[v];
    sides->gain[v] = -sides->gain[v];
    EDGES_OF (edge, graph, v) {
        int32_t other = graph->to[edge];
        sides->gain[other] += graph->weight[edge] * (sides->side[other] == now ? -2 : 2);
        if (requeue && sides->place[other] != LOCKED)
            enqueue(sides, other);
    }
}

static int32_t violation(const struct sides *sides)
{
    int32_t over = abs(sides->excess) - sides->tolerance;
    return over > 0 ? over : 0;
}

/* The side to move a vertex from, or -1. The mass may stray by `roam` on the way. */
static int choose_side(struct sides *sides, int32_t roam)
{
    const struct heap *heaps = sides->heaps;
    int heavy = sides->excess < 0;
    if (!heaps[heavy].count && violation(sides)) {
        for (int32_t v = 0; v < sides->graph->vertices; v++) {
            if (sides->side[v] == heavy && sides->place[v] == OUTSIDE)
                enqueue(sides, v);
        }
    }
    if (abs(sides->excess) > roam || !heaps[!heavy].count)
        return heaps[heavy].count ? heavy : -1;
    if (!heaps[heavy].count)
        return !heavy;
    return heaps[!heavy].items[0].gain > heaps[heavy].items[0].gain ? !heavy : heavy;
}

static bool pass(struct sides *sides, int32_t roam)
{
    sides->heaps[0].count = sides->heaps[1].count = 0;
    for (int32_t v = 0; v < sides->graph->vertices; v++) {
        sides->place[v] = OUTSIDE;
        if (sides->gain[v] > -sides->strength[v] || !sides->strength[v])
            enqueue(sides, v);
    }
    int32_t patience = LEAST_PATIENCE + (sides->heaps[0].count + sides->heaps[1].count) / 4;
    if (patience > MOST_PATIENCE)
        patience = MOST_PATIENCE;

    int64_t best_cut = sides->cut;
    int32_t best_violation = violation(sides), moves = 0, kept = 0;
    for (int from; moves - kept < patience && (from = choose_side(sides, roam)) >= 0;) {
        int32_t v = sides->moved[moves++] = take_best(sides, from);
        flip(sides, v, true);
        int32_t over = violation(sides);
        if (over < best_violation || (over == best_violation && sides->cut < best_cut)) {
            best_violation = over;
            best_cut = sides->cut;
            kept = moves;
        }
    }
    while (moves > kept)
        flip(sides, sides->moved[--moves], false);
    return kept > 0;
}

static void measure(struct sides *sides)
{
    const struct cut_graph *graph = sides->graph;
    for (int32_t v = 0; v < graph->vertices; v++) {
        int64_t all = 0, across = 0;
        EDGES_OF (edge, graph, v) {
            all += graph->weight[edge];
            across += graph->weight[edge] * (sides->side[graph->to[edge]] ^ sides->side[v]);
        }
        sides->strength[v] = all;
        sides->gain[v] = 2 * across - all;
        if (!sides->side[v]) {
            sides->cut += across;
            sides->excess += cut_graph_mass(graph, v);
        }
    }
}

int64_t sides_refine(const struct cut_graph *graph, int32_t target, int32_t tolerance,
                     int32_t *side)
{
    size_t count = graph->vertices;
    int64_t *weights = xrealloc(NULL, 2 * count + 1, sizeof *weights);
    int32_t *numbers = xrealloc(NULL, 2 * count + 1, sizeof *numbers);
    struct entry *entries = xrealloc(NULL, 2 * count + 1, sizeof *entries);
    struct sides sides = {
        .graph = graph,
        .side = side,
        .gain = weights,
        .strength = weights + count,
        .place = numbers,
        .moved = numbers + count,
        .heaps = {{entries, 0}, {entries + count, 0}},
        .excess = -target,
        .tolerance = tolerance,
    };
    measure(&sides);

    /* At exact sizes, passes that stray find what passes that alternate cannot, and the reverse. */
    int32_t stray = tolerance + 2 + graph->vertices / 256;
    int allowed_failures = tolerance ? 1 : 2;
    for (int i = 0, failures = 0; i < MOST_PASSES && failures < allowed_failures; i++)
        failures = pass(&sides, i % 2 ? stray : tolerance) ? 0 : failures + 1;
    free(weights);
    free(numbers);
    free(entries);
    return sides.cut;
}
