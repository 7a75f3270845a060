/* Which node each rank of a job is on. */
#include "analysis/predict/layout.h"

#include "base/memory.h"

#include <stdlib.h>

struct layout layout_regular(enum layout_kind kind, int32_t ranks, int32_t per_node)
{
    int32_t nodes = (ranks + per_node - 1) / per_node;
    if (kind == LAYOUT_CYCLIC || nodes == 1)
        per_node = (ranks + nodes - 1) / nodes;
    return (struct layout){kind, ranks, nodes, per_node};
}

struct layout layout_listed(int32_t *node_of, int32_t ranks, int32_t nodes)
{
    struct layout layout = {LAYOUT_LISTED, ranks, nodes};
    layout.node_of = node_of;
    layout.first = xcalloc((size_t)nodes + 1, sizeof *layout.first);
    layout.members = xcalloc((size_t)ranks, sizeof *layout.members);
    for (int32_t rank = 0; rank < ranks; rank++)
        if (++layout.first[node_of[rank]] > layout.per_node)
            layout.per_node++;
    for (int32_t node = 0; node < nodes; node++)
        layout.first[node + 1] += layout.first[node];
    for (int32_t rank = ranks - 1; rank >= 0; rank--)
        layout.members[--layout.first[node_of[rank]]] = rank;
    return layout;
}

void layout_clear(struct layout *layout)
{
    free(layout->node_of);
    free(layout->first);
    free(layout->members);
}

int32_t layout_node_of(const struct layout *layout, int32_t rank)
{
    if (layout->kind == LAYOUT_LISTED)
        return layout->node_of[rank];
    if (layout->kind != LAYOUT_TILES)
        return layout->kind == LAYOUT_BLOCK ? rank / layout->per_node : rank % layout->nodes;
    int32_t node = 0, stride = 1;
    for (int axis = layout->axes - 1; axis >= 0; axis--) {
        node += rank % layout->dims[axis] / layout->tile[axis] * stride;
        stride *= layout->dims[axis] / layout->tile[axis];
        rank /= layout->dims[axis];
    }
    return node;
}

static int32_t rank_in_tile(const struct layout *layout, int32_t node, int32_t slot)
{
    int32_t rank = 0, stride = 1;
    for (int axis = layout->axes - 1; axis >= 0; axis--) {
        int32_t edge = layout->tile[axis], tiles = layout->dims[axis] / edge;
        rank += (node % tiles * edge + slot % edge) * stride;
        stride *= layout->dims[axis];
        node /= tiles;
        slot /= edge;
    }
    return rank;
}

int32_t layout_rank_at(const struct layout *layout, int32_t node, int32_t slot)
{
    if (slot >= layout->per_node)
        return -1;
    if (layout->kind == LAYOUT_TILES)
        return rank_in_tile(layout, node, slot);
    if (layout->kind == LAYOUT_LISTED) {
        int32_t at = layout->first[node] + slot;
        return at < layout->first[node + 1] ? layout->members[at] : -1;
    }
    int32_t rank =
        layout->kind == LAYOUT_BLOCK ? node * layout->per_node + slot : slot * layout->nodes + node;
    return rank < layout->ranks ? rank : -1;
}

int32_t layout_together(const struct layout *layout, int32_t size, int32_t stride)
{
    int32_t count = 0, node = layout_node_of(layout, 0);
    for (int32_t slot = 0, rank; (rank = layout_rank_at(layout, node, slot)) >= 0; slot++)
        count += rank % stride == 0 && rank / stride < size;
    return count;
}

struct factoring {
    VEC(int32_t) divisors;
    int32_t factors[GRID_MAX_AXES];
    int count;
    void (*visit)(const int32_t *factors, void *state);
    void *state;
};

/* NOLINTNEXTLINE(misc-no-recursion): once an axis */
static void choose_factor(struct factoring *search, int axis, int32_t rest)
{
    if (axis == search->count - 1) {
        search->factors[axis] = rest;
        search->visit(search->factors, search->state);
        return;
    }
    VEC_FOR (divisor, &search->divisors) {
        search->factors[axis] = *divisor;
        if (rest % *divisor == 0)
            choose_factor(search, axis + 1, rest / *divisor);
    }
}

void factorings_visit(int32_t product, int count,
                      void (*visit)(const int32_t *factors, void *state), void *state)
{
    struct factoring search = {.count = count, .visit = visit, .state = state};
    for (int32_t divisor = 1; divisor * divisor <= product; divisor++) {
        if (product % divisor == 0)
            VEC_PUSH(&search.divisors, divisor);
        if (product % divisor == 0 && divisor * divisor < product)
            VEC_PUSH(&search.divisors, product / divisor);
    }
    choose_factor(&search, 0, product);
    free(search.divisors.items);
}
