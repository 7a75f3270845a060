/* A program's communication as a short sum of known patterns: the search's result, refined. */
#include "analysis/pattern/pattern.h"

#include "analysis/pattern/account.h"
#include "analysis/pattern/library/library.h"
#include "analysis/pattern/recorded.h"
#include "analysis/pattern/search.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double UNRIVALLED_SHARE = 0.95;
static const double BISECTION_SHARE = 0.8;

static bool is_global_collective(const struct pattern_term *term, int32_t ranks)
{
    return term->groups == 1 && term->grid->cells == ranks;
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
        struct pattern *rival = xcalloc(1, sizeof *rival);
        rival->ranks = best->ranks;
        VEC_PUSH(&rival->terms, bisection);
        VEC_FOR (term, &best->terms)
            if (is_global_collective(term, graph->ranks))
                VEC_PUSH(&rival->terms, term_copy(term));
        account_pairs(rival, graph);
        if (rival->pairs_explained > fmax(BISECTION_SHARE, best->pairs_explained)) {
            struct pattern *beaten = best;
            best = rival;
            rival = beaten;
            best->nodes = beaten->nodes;
            memset(&beaten->nodes, 0, sizeof beaten->nodes);
        }
        pattern_destroy(rival);
    }
    return best;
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

static struct pattern *explain(const struct comm_graph *graph,
                               const struct pattern_options *options)
{
    struct pattern *pattern = xcalloc(1, sizeof *pattern);
    pattern->ranks = graph->ranks;
    struct budget budget = budget_start(options->seconds);
    pattern_search(graph, options->quick, &budget, pattern);
    account_pairs(pattern, graph);
    pattern = try_bisections(pattern, graph);
    VEC_FOR (term, &pattern->terms)
        adopt_topology(term, graph);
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
