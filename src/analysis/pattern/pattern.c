/* A program's communication as a short sum of known patterns: the search's result, refined. */
#include "analysis/pattern/pattern.h"

#include "analysis/pattern/account.h"
#include "analysis/pattern/library/library.h"
#include "analysis/pattern/recorded.h"
#include "analysis/pattern/roles.h"
#include "analysis/pattern/search.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    FEW_RANKS = 12,
    AMBIGUOUS_RANKS = 4, /* on so few, a ring, a grid and a butterfly have the same pairs */
};

static const double UNRIVALLED_SHARE = 0.95;
static const double CLOSE_SHARE = 0.99;
static const double RIVAL_SHARE = 0.8;    /* that a rival to the search's result must explain */
static const double ROLES_RESIDUAL = 0.7; /* of the search's, since roles take more terms */
static const double DENSE_RATIO = 0.25;   /* of the light quarter of all pairs to the heavy one */

static bool is_global_collective(const struct pattern_term *term, int32_t ranks)
{
    return term->groups == 1 && term->grid->cells == ranks && term->kind != PATTERN_BUTTERFLY;
}

/* Takes `term`, and adds the collectives on all ranks that are of another kind. */
static struct pattern *rival_with(struct pattern_term term, const struct pattern *best,
                                  const struct comm_graph *graph)
{
    struct pattern *rival = xcalloc(1, sizeof *rival);
    rival->ranks = best->ranks;
    VEC_PUSH(&rival->terms, term);
    VEC_FOR (other, &best->terms)
        if (is_global_collective(other, graph->ranks) && other->kind != term.kind)
            VEC_PUSH(&rival->terms, term_copy(other));
    account_pairs(rival, graph);
    return rival;
}

/* Returns one of the two, with the tree of the search, and destroys the other. */
static struct pattern *choose(struct pattern *best, struct pattern *rival, bool rival_wins)
{
    if (rival_wins) {
        rival->nodes = best->nodes;
        memset(&best->nodes, 0, sizeof best->nodes);
    }
    pattern_destroy(rival_wins ? best : rival);
    return rival_wins ? rival : best;
}

/* The search gives all pairs of a direction one scale, which a bisection's faces do not have. So
 * where it has not convinced, a bisection is tried in the place of the terms that may be its parts.
 */
static struct pattern *try_bisections(struct pattern *best, const struct comm_graph *graph)
{
    if (!(best->pairs_explained < UNRIVALLED_SHARE))
        return best;
    for (int variant = 0; variant < BISECTION_VARIANTS; variant++) {
        struct pattern_term bisection;
        if (!bisection_propose(graph, variant, &bisection))
            continue;
        struct pattern *rival = rival_with(bisection, best, graph);
        best =
            choose(best, rival, rival->pairs_explained > fmax(RIVAL_SHARE, best->pairs_explained));
    }
    return best;
}

static struct pattern *try_roles(struct pattern *best, const struct comm_graph *graph, bool quick,
                                 struct budget *budget)
{
    bool worth_trying = best->pairs_explained < CLOSE_SHARE && !budget->timed_out;
    struct pattern *rival = worth_trying ? roles_propose(graph, quick, budget) : NULL;
    if (!rival)
        return best;
    account_pairs(rival, graph);
    return choose(best, rival,
                  rival->pairs_explained > RIVAL_SHARE &&
                      rival->residual.bytes < ROLES_RESIDUAL * best->residual.bytes);
}

/* The usual bytes of a pair, if the ranks are few and most of their pairs are busy; else 0. */
static double dense_scale(const struct comm_graph *graph)
{
    if (graph->ranks < 3 || graph->ranks > FEW_RANKS || graph->topology.axes)
        return 0;
    double bytes[FEW_RANKS * FEW_RANKS];
    size_t count = 0;
    for (int32_t from = 0; from < graph->ranks; from++) {
        for (int32_t to = 0; to < graph->ranks; to++) {
            uint32_t pair = comm_graph_find(graph, from, to);
            if (from != to)
                bytes[count++] = pair == INDEX_NONE ? 0 : graph->bytes[pair];
        }
    }
    values_sort(bytes, count);
    bool dense = bytes[0] > 0 && bytes[count / 4] >= DENSE_RATIO * bytes[count - 1 - count / 4];
    return dense ? bytes[count / 2] : 0;
}

/* Where few ranks all talk to each other, the heavier pairs nearly always make some ring or grid.
 * Only a close fit counts, and on the very fewest not even that. */
static struct pattern *doubt_dense_shapes(struct pattern *best, const struct comm_graph *graph)
{
    double scale = dense_scale(graph);
    bool shaped = false;
    VEC_FOR (term, &best->terms)
        shaped |= !is_global_collective(term, graph->ranks);
    if (scale == 0 || !shaped ||
        (graph->ranks > AMBIGUOUS_RANKS && best->pairs_explained >= UNRIVALLED_SHARE))
        return best;
    struct pattern_term all = {.kind = PATTERN_MANY_TO_MANY, .root = PEER_NONE};
    struct pattern_grid *everybody = grid_of_ranks(graph->ranks, NULL);
    term_slice(&all, everybody, graph->ranks, 1, graph->ranks);
    grid_release(everybody);
    VEC_PUSH(&all.directions, (struct pattern_direction){
                                  .scale = scale, .pairs = graph->ranks * (graph->ranks - 1.0)});
    return choose(best, rival_with(all, best, graph), true);
}

/* Traffic cannot show whether an axis of 2 wraps around, but the program may have said. */
static void adopt_topology(struct pattern_term *term, const struct comm_graph *graph)
{
    const struct pattern_grid *grid = term->grid;
    if (term->kind != PATTERN_STENCIL || !grid->in_order || grid->axes != graph->topology.axes ||
        memcmp(grid->dims, graph->topology.dims, (size_t)grid->axes * sizeof *grid->dims) != 0)
        return;
    for (int axis = 0; axis < grid->axes; axis++)
        if (grid->dims[axis] == 2)
            term->periodic[axis] = graph->topology.periodic[axis];
}

/* A root's pairs are what they are on any number of ranks, and so is a grid that was declared. */
static bool is_ambiguous(const struct pattern *pattern, const struct comm_graph *graph)
{
    if (graph->ranks > AMBIGUOUS_RANKS || graph->topology.axes || pattern->unstructured)
        return false;
    VEC_FOR (term, &pattern->terms)
        if (!term->roots)
            return true;
    return false;
}

static struct pattern *explain(const struct comm_graph *graph,
                               const struct pattern_options *options)
{
    struct pattern *pattern = xcalloc(1, sizeof *pattern);
    pattern->ranks = graph->ranks;
    struct budget budget = budget_start(options->seconds);
    pattern_search(graph, options->quick, &budget, pattern);
    account_pairs(pattern, graph);
    pattern = try_bisections(pattern, graph);
    pattern = try_roles(pattern, graph, options->quick, &budget);
    pattern = doubt_dense_shapes(pattern, graph);
    VEC_FOR (term, &pattern->terms)
        adopt_topology(term, graph);
    pattern->ambiguous = is_ambiguous(pattern, graph);
    pattern_add_recorded(pattern, graph);
    account_total(pattern);
    pattern->timed_out = budget.timed_out;
    budget_end(&budget);
    return pattern;
}

struct pattern *pattern_find(const struct comm_graph *graph, const struct pattern_options *options)
{
    if (!transpose_lacks_last_rank(graph))
        return explain(graph, options);
    struct comm_graph whole = *graph;
    whole.ranks++;
    whole.first = xcalloc((size_t)whole.ranks + 1, sizeof *whole.first);
    memcpy(whole.first, graph->first, (size_t)whole.ranks * sizeof *whole.first);
    whole.first[whole.ranks] = (uint32_t)graph->pairs;
    struct pattern *pattern = explain(&whole, options);
    free(whole.first);
    return pattern;
}

void pattern_destroy(struct pattern *pattern)
{
    if (!pattern)
        return;
    VEC_FOR (term, &pattern->terms)
        term_clear(term);
    VEC_FOR (node, &pattern->nodes)
        free(node->term);
    free(pattern->terms.items);
    free(pattern->nodes.items);
    free(pattern);
}

const struct pattern_term *pattern_main_grid(const struct pattern *pattern)
{
    VEC_FOR (term, &pattern->terms)
        if (term->kind == PATTERN_STENCIL || term->kind == PATTERN_SWEEP)
            return term;
    return NULL;
}
