/* A beam search: recognise, subtract, and go on from the few best remainders. */
#include "analysis/pattern/search.h"

#include "analysis/pattern/cover.h"
#include "analysis/pattern/describe.h"
#include "analysis/pattern/hunt.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum {
    MAX_TERMS = 10,
    MAX_WIDTH = 32,
    BEAM_PAIRS = 200000, /* that all the states of one level may hold together */
    QUICK_DIVISOR = 10,
};

static const double EXACT_BONUS = 12; /* a sum that leaves nothing is worth two more terms */
static const double BASE_WORK = 1e8;
static const double WORK_A_PAIR = 150;
static const double QUICK_WORK_A_PAIR = 40;

struct state {
    struct remainder left;
    double score, absent_bytes;
    uint64_t key;
    uint32_t node;
    bool plain;
    struct pattern_grid *numbering; /* the search's terms keep it alive */
};

typedef VEC(struct state) beam;

struct search {
    struct pattern *pattern;
    VEC(struct pattern_term) terms; /* by node */
    struct budget *budget;
    size_t width;
    uint32_t best_node;
    double best_score;
    bool exact; /* the best leaves nothing, so only one more term is worth trying */
};

static uint32_t add_node(struct search *search, uint32_t parent, const struct pattern_term *term,
                         double residual)
{
    struct pattern_node node = {.parent = parent, .residual_bytes = residual};
    if (term)
        node.term = pattern_term_text(term, search->pattern->ranks);
    VEC_PUSH(&search->pattern->nodes, node);
    VEC_PUSH(&search->terms, term ? term_copy(term) : (struct pattern_term){0});
    return (uint32_t)search->terms.count - 1;
}

/* Whether explaining every open pair at no cost would still leave the state behind the best. */
static bool is_hopeless(const struct search *search, const struct state *state)
{
    const struct remainder *left = &state->left;
    double within_reach = left->open_pairs + 2 * left->total_pairs * left->open_bytes / left->total;
    return left->open_pairs < 2 || state->score - within_reach - EXACT_BONUS >= search->best_score;
}

static struct state follow(struct search *search, const struct state *parent,
                           struct candidate *candidate)
{
    struct state state = {remainder_copy(&parent->left), candidate->score, .key = candidate->key,
                          .plain = candidate->plain};
    bool renumbers = !parent->numbering && term_is_renumbered(&candidate->term);
    state.numbering = renumbers ? candidate->term.grid : parent->numbering;
    pair_list *cover = cover_create(state.left.graph, &candidate->term, 0);
    cover_subtract(&state.left, &candidate->term, cover, candidate->scatter);
    cover_destroy(cover, candidate->term.directions.count);
    pattern_term_sum(&candidate->term);

    /* What the model did not take from the graph's pairs, it put on pairs that are not there. */
    double error = 0, taken = 0;
    for (size_t pair = 0; pair < state.left.graph->pairs; pair++) {
        error += fabs(state.left.bytes[pair]);
        taken += parent->left.bytes[pair] - state.left.bytes[pair];
    }
    state.absent_bytes = parent->absent_bytes + fmax(0, candidate->term.bytes - taken);
    state.node = add_node(search, parent->node, &candidate->term, error + state.absent_bytes);
    search->budget->work -= (double)state.left.graph->pairs + candidate->term.pairs;
    bool exact = error == 0 && is_exact(state.absent_bytes, state.left.total);
    state.score -= exact ? EXACT_BONUS : 0;
    if (state.score < search->best_score - 1e-6) {
        search->best_score = state.score;
        search->best_node = state.node;
        search->exact = exact;
    }
    return state;
}

static void clear_beam(beam *states)
{
    VEC_FOR (state, states)
        remainder_clear(&state->left);
    free(states->items);
}

static beam next_level(struct search *search, const beam *states, int depth)
{
    /* With less work left, the search narrows instead of stopping short of the small terms. */
    double reserve = search->budget->work * (1 - 1.0 / (depth < 4 ? 6 - depth : 3));
    /* Terms that swallow parts of others score best at first, and would crowd out the true ones. */
    struct shortlist plain = {.room = search->width / 2};
    struct shortlist shortlist = {.room = search->width - plain.room};
    for (size_t i = 0; i < states->count && !budget_spent(search->budget); i++) {
        const struct state *state = &states->items[i];
        if (shortlist.best.count + plain.best.count &&
            search->budget->work < (state->plain ? reserve / 2 : reserve))
            continue;
        struct hunt hunt = {&state->left, search->budget, &shortlist, state->score, state->key, i};
        hunt.plain_shortlist = state->plain && plain.room ? &plain : NULL;
        hunt.numbering = state->numbering;
        if (!is_hopeless(search, state))
            hunt_run(&hunt);
    }
    shortlist.room = search->width;
    VEC_FOR (candidate, &plain.best)
        shortlist_add(&shortlist, candidate);
    free(plain.best.items);

    beam next = {0};
    VEC_FOR (candidate, &shortlist.best) {
        VEC_PUSH(&next, follow(search, &states->items[candidate->parent], candidate));
        candidate_clear(candidate);
    }
    free(shortlist.best.items);
    return next;
}

static void take_best(struct search *search)
{
    struct pattern *pattern = search->pattern;
    pattern->nodes.items[0].chosen = true;
    for (uint32_t node = search->best_node; node; node = pattern->nodes.items[node].parent) {
        pattern->nodes.items[node].chosen = true;
        VEC_PUSH(&pattern->terms, term_copy(&search->terms.items[node]));
    }
    VEC_FOR (term, &search->terms)
        term_clear(term);
    free(search->terms.items);
}

void pattern_search(const struct comm_graph *graph, bool quick, struct budget *budget,
                    struct pattern *pattern)
{
    double size = (double)graph->pairs + graph->ranks + 1;
    double work = quick ? BASE_WORK / QUICK_DIVISOR + QUICK_WORK_A_PAIR * size
                        : BASE_WORK + WORK_A_PAIR * size;
    budget_grant(budget, work);
    struct state start = {remainder_start(graph), .plain = true};
    start.score = 3 * start.left.total_pairs;
    struct search search = {
        .pattern = pattern,
        .budget = budget,
        .width = (size_t)fmax(1, fmin(MAX_WIDTH, BEAM_PAIRS / size) / (quick ? 3 : 1)),
        .best_score = start.score,
    };
    add_node(&search, 0, NULL, start.left.total);

    beam states = {0};
    VEC_PUSH(&states, start);
    bool last = false;
    for (int depth = 0; depth < MAX_TERMS && states.count && !last; depth++) {
        last = search.exact;
        beam next = next_level(&search, &states, depth);
        clear_beam(&states);
        states = next;
    }
    clear_beam(&states);
    take_best(&search);
}
