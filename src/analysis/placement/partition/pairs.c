/* Refines a partition two parts at a time, which keeps every size as it is. */
#include "analysis/placement/partition/steps.h"
#include "base/memory.h"
#include "base/vec.h"

#include <stdlib.h>

enum {
    PAIRS_A_PART = 6, /* the heaviest ones; irregular graphs join nearly all parts */
    PAIRS_IN_ANY_CASE = 64,
};

struct pair {
    int64_t weight;
    int32_t a, b;
};

typedef VEC(struct pair) pair_list;

struct refiner {
    const struct cut_graph *graph;
    int32_t *part;
    struct members members;
    int32_t *scratch, *both, *side;
};

static int heaviest_first(const void *left, const void *right)
{
    const struct pair *x = left, *y = right;
    if (x->weight != y->weight)
        return COMPARE(y->weight, x->weight);
    return x->a != y->a ? COMPARE(x->a, y->a) : COMPARE(x->b, y->b);
}

static pair_list list_pairs(const struct cut_graph *graph, int32_t count, const int32_t *part)
{
    struct cut_graph *quotient = cut_graph_contract(graph, part, count);
    pair_list pairs = {0};
    for (int32_t p = 0; p < count; p++) {
        EDGES_OF (edge, quotient, p) {
            if (p < quotient->to[edge])
                VEC_PUSH(&pairs, (struct pair){quotient->weight[edge], p, quotient->to[edge]});
        }
    }
    cut_graph_destroy(quotient);
    vec_sort(pairs.items, pairs.count, sizeof *pairs.items, heaviest_first);
    size_t most = PAIRS_IN_ANY_CASE + (size_t)count * PAIRS_A_PART;
    if (pairs.count > most)
        pairs.count = most;
    return pairs;
}

static bool improve(struct refiner *refiner, int32_t a, int32_t b)
{
    const struct members *members = &refiner->members;
    int32_t *of[] = {members->items + members->first[a], members->items + members->first[b]};
    int32_t size = members_count(members, a), count = size + members_count(members, b);
    for (int32_t i = 0; i < count; i++) {
        refiner->side[i] = i >= size;
        refiner->both[i] = i < size ? of[0][i] : of[1][i - size];
    }
    struct cut_graph *two = cut_graph_among(refiner->graph, refiner->both, count, refiner->scratch);
    sides_refine(two, size, 0, refiner->side);
    cut_graph_destroy(two);

    bool changed = false;
    for (int32_t i = 0; i < count; i++) {
        int32_t v = refiner->both[i], side = refiner->side[i];
        changed |= side != (i >= size);
        *of[side]++ = v;
        refiner->part[v] = side ? b : a;
    }
    return changed;
}

void refine_pairs(const struct cut_graph *graph, struct parts parts, int rounds,
                  struct progress *progress, int32_t *part)
{
    struct refiner refiner = {
        .graph = graph,
        .part = part,
        .members = members_of(part, graph->vertices, parts.count),
        .scratch = xcalloc(graph->vertices, sizeof(int32_t)),
        .both = xcalloc(graph->vertices, sizeof(int32_t)),
        .side = xcalloc(graph->vertices, sizeof(int32_t)),
    };
    int *due = xcalloc(parts.count, sizeof *due); /* the last round that must look at the part */
    bool changed = true;
    for (int round = 0; round < rounds && changed; round++) {
        pair_list pairs = list_pairs(graph, parts.count, part);
        changed = false;
        VEC_FOR (pair, &pairs) {
            step_show(progress, "Refining the placement", pair - pairs.items, pairs.count);
            if ((due[pair->a] >= round || due[pair->b] >= round) &&
                improve(&refiner, pair->a, pair->b)) {
                due[pair->a] = due[pair->b] = round + 1;
                changed = true;
            }
        }
        free(pairs.items);
    }
    free(due);
    members_clear(&refiner.members);
    free(refiner.scratch);
    free(refiner.both);
    free(refiner.side);
}
