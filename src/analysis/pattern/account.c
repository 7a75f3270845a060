/* Fits a sum of terms together, measures what it leaves, and drops the terms that do not hold. */
#include "analysis/pattern/account.h"

#include "analysis/pattern/cover.h"
#include "analysis/pattern/describe.h"
#include "analysis/pattern/widths.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum {
    REFITS = 3,
    TELLING_CELLS = 24,     /* so many do not fit a grid exactly by chance */
    RETRIED_PAIRS = 100000, /* up to here, the sum is fitted again without each term */
    SHORT_TERMS = 6,        /* more are kept only if they are large, or make the sum exact */
};

static const double SMALL_SHARE = 0.01;
static const double STRUCTURED_SHARE = 0.5;
static const double CONVINCING_SHARE = 0.85;
static const double STRAY_SHARE = 0.03;
static const double LOOSE_FIT = 0.2;  /* the error on a term's own pairs, over its bytes */
static const double IDLE_GAIN = 0.05; /* of a term's bytes */

/* The median is the scale that leaves the least residual. Returns whether it changed. */
static bool refit_direction(struct remainder *left, const pair_list *pairs, double *scale)
{
    double *values = xcalloc(pairs->count, sizeof *values), gain = 0;
    for (size_t i = 0; i < pairs->count; i++)
        values[i] = pairs->items[i] == INDEX_NONE ? -*scale : left->bytes[pairs->items[i]];
    double change = values_median(values, pairs->count);
    for (size_t i = 0; i < pairs->count; i++)
        gain += fabs(values[i]) - fabs(values[i] - change);
    free(values);
    if (gain <= 1e-9 * *scale || *scale + change <= 0)
        return false;
    *scale += change;
    VEC_FOR (pair, pairs)
        if (*pair != INDEX_NONE)
            left->bytes[*pair] -= change;
    return true;
}

/* The search chose each scale before it knew the later terms. */
static void refit(struct pattern *pattern, pair_list *const *covers, struct remainder *left)
{
    bool changed = true;
    for (int round = 0; changed && round < (pattern->terms.count > 1 ? REFITS : 1); round++) {
        changed = false;
        VEC_FOR (term, &pattern->terms) {
            const pair_list *cover = covers[term - pattern->terms.items];
            for (size_t i = 0; i < term->directions.count; i++)
                changed |= refit_direction(left, &cover[i], &term->directions.items[i].scale);
            pattern_term_sum(term);
        }
    }
}

/* Returns whether the graph lacks any of the terms' pairs. */
static bool subtract_all(struct pattern *pattern, struct remainder *left)
{
    size_t count = pattern->terms.count;
    const struct pattern_term *terms = pattern->terms.items;
    pair_list **covers = xcalloc(count, sizeof(pair_list *));
    for (size_t i = 0; i < count; i++) {
        covers[i] = cover_create(left->graph, &terms[i], 0);
        cover_subtract(left, &terms[i], covers[i], NULL);
    }
    refit(pattern, covers, left);
    bool lacking = false;
    for (size_t i = 0; i < count; i++) {
        for (size_t direction = 0; direction < terms[i].directions.count; direction++)
            VEC_FOR (pair, &covers[i][direction])
                lacking |= *pair == INDEX_NONE;
        cover_destroy(covers[i], terms[i].directions.count);
    }
    free((void *)covers);
    return lacking;
}

static int compare_terms(const void *left, const void *right)
{
    const struct pattern_term *a = left, *b = right;
    if (a->bytes != b->bytes)
        return COMPARE(b->bytes, a->bytes);
    return a->kind != b->kind ? COMPARE(a->kind, b->kind) : COMPARE(a->root, b->root);
}

static void sort_terms(struct pattern *pattern)
{
    vec_sort(pattern->terms.items, pattern->terms.count, sizeof *pattern->terms.items,
             compare_terms);
}

static inline void note_difference(struct pattern_residual *residual, struct pattern_pair pair)
{
    double size = fabs(pair.observed - pair.model);
    size_t at = residual->top_count;
    for (; at > 0 && fabs(residual->top[at - 1].observed - residual->top[at - 1].model) < size;
         at--)
        if (at < PATTERN_TOP_PAIRS)
            residual->top[at] = residual->top[at - 1];
    if (at < PATTERN_TOP_PAIRS)
        residual->top[at] = pair;
    residual->top_count += residual->top_count < PATTERN_TOP_PAIRS;
}

/* Counts the model's bytes on pairs that the graph lacks. Adds the share of such pairs to
 * `shares`, by term, unless that is NULL. */
static void add_absent(struct pattern *pattern, const struct comm_graph *graph, double *shares)
{
    VEC(struct pattern_pair) absent = {0};
    struct index seen = {0};
    cell_pairs pairs = {0};
    VEC_FOR (term, &pattern->terms) {
        for (int32_t cell = 0; cell < term->grid->cells; cell++) {
            pairs.count = 0;
            pattern_type_of(term->kind)->generate(term, cell, &pairs);
            VEC_FOR (pair, &pairs) {
                int32_t from = term->grid->rank_at[pair->from], to = term->grid->rank_at[pair->to];
                if (comm_graph_find(graph, from, to) != INDEX_NONE)
                    continue;
                uint32_t id = index_add(&seen, (uint64_t)from, (uint64_t)to, NULL);
                VEC_EXTEND(&absent, id + 1);
                double model = absent.items[id].model + widths_pair_bytes(term, pair);
                absent.items[id] = (struct pattern_pair){from, to, 0, model};
                if (shares)
                    shares[term - pattern->terms.items] += 1 / term->pairs;
            }
        }
    }
    VEC_FOR (pair, &absent) {
        pattern->residual.bytes += pair->model;
        note_difference(&pattern->residual, *pair);
    }
    free(pairs.items);
    free(absent.items);
    index_clear(&seen);
}

/* `by_distance` has the bytes of the pairs that are in no term, by the difference of their ranks.
 */
static void describe_distances(struct pattern_residual *residual, const double *by_distance,
                               int32_t ranks)
{
    double total = 0, near = 0, below = 0;
    for (int32_t distance = 1; distance < ranks; distance++) {
        total += by_distance[distance];
        near += distance <= pattern_near_distance(ranks) ? by_distance[distance] : 0;
    }
    residual->locality = total > 0 ? near / total : NAN;
    while (2 * below < total && residual->median_distance + 1 < ranks)
        below += by_distance[++residual->median_distance];
}

static void add_present(struct pattern_residual *residual, const struct remainder *left)
{
    const struct comm_graph *graph = left->graph;
    double *by_distance = xcalloc((size_t)graph->ranks + 1, sizeof *by_distance), senders = 0;
    for (int32_t rank = 0; rank < graph->ranks; rank++) {
        int32_t degree = 0;
        for (uint32_t pair = graph->first[rank]; pair < graph->first[rank + 1]; pair++) {
            double bytes = left->bytes[pair], observed = graph->bytes[pair];
            if (is_exact(bytes, observed))
                continue;
            residual->bytes += fabs(bytes);
            note_difference(residual, (struct pattern_pair){rank, graph->peer[pair], observed,
                                                            observed - bytes});
            if (!(left->marks[pair] & PAIR_COVERED)) {
                degree++;
                by_distance[abs(rank - graph->peer[pair])] += bytes;
            }
        }
        senders += degree > 0;
        residual->pairs += degree;
        residual->max_degree = degree > residual->max_degree ? degree : residual->max_degree;
    }
    residual->mean_degree = senders > 0 ? residual->pairs / senders : NAN;
    describe_distances(residual, by_distance, graph->ranks);
    free(by_distance);
}

static double explained_share(double residual, double total)
{
    return total > 0 ? fmax(0, 1 - residual / total) : NAN;
}

/* In irregular traffic, neighbours by number often talk, which is locality and not a grid. */
static bool is_doubtful(const struct pattern_term *term, double absent_share)
{
    return absent_share > 0.03 || (term_is_gridded(term) && term->grid->axes == 1);
}

/* An irregular mesh has many of a grid's links, if its ranks may be picked and ordered at will. So
 * such a grid must leave next to nothing beside it; or else fit its own pairs well, and be exact
 * or have most of its members' bytes. */
static bool is_forced(const struct pattern_term *term, const struct remainder *left, double absent)
{
    const struct comm_graph *graph = left->graph;
    const struct pattern_grid *grid = term->grid;
    if (!term_is_gridded(term) || (grid->in_order && grid->cells == graph->ranks))
        return false;
    double error = 0, all_error = 0, sent = 0;
    pair_list *cover = cover_create(graph, term, 0);
    for (size_t i = 0; i < term->directions.count; i++)
        VEC_FOR (pair, &cover[i])
            error += *pair == INDEX_NONE ? 0 : fabs(left->bytes[*pair]);
    cover_destroy(cover, term->directions.count);
    for (int32_t cell = 0; cell < grid->cells; cell++) {
        int32_t rank = grid->rank_at[cell];
        for (uint32_t pair = graph->first[rank]; pair < graph->first[rank + 1]; pair++) {
            sent += graph->peer[pair] == rank ? 0 : graph->bytes[pair];
            all_error += fabs(left->bytes[pair]);
        }
    }
    if (all_error - error <= STRAY_SHARE * sent && 2 * term->bytes >= sent)
        return false;
    error += absent * term->bytes;
    bool exact = is_exact(error, term->bytes) && grid->cells >= TELLING_CELLS;
    return error > LOOSE_FIT * term->bytes || (!exact && 2 * term->bytes < sent);
}

/* Fits the terms together, and returns what they leave. `absent` is as for add_absent. */
static struct remainder fit_together(struct pattern *pattern, const struct comm_graph *graph,
                                     double *absent)
{
    VEC_FOR (term, &pattern->terms) {
        struct pattern_term even = term_copy(term);
        term_clear(term);
        *term = even;
    }
    struct remainder left = remainder_start(graph);
    bool lacking = subtract_all(pattern, &left);
    VEC_FOR (term, &pattern->terms)
        widths_fit(term, &left);
    sort_terms(pattern);
    pattern->residual = (struct pattern_residual){0};
    add_present(&pattern->residual, &left);
    if (lacking)
        add_absent(pattern, graph, absent);
    return left;
}

/* Whether the other terms, fitted afresh, leave about as little. */
static bool is_idle(const struct pattern *pattern, const struct pattern_term *term,
                    const struct comm_graph *graph)
{
    if (pattern->residual.bytes == 0 || pattern->terms.count < 2 || graph->pairs > RETRIED_PAIRS)
        return false;
    struct pattern *rest = xcalloc(1, sizeof *rest);
    VEC_FOR (other, &pattern->terms)
        if (other != term)
            VEC_PUSH(&rest->terms, term_copy(other));
    struct remainder left = fit_together(rest, graph, NULL);
    remainder_clear(&left);
    bool idle = rest->residual.bytes < pattern->residual.bytes + IDLE_GAIN * term->bytes;
    pattern_destroy(rest);
    return idle;
}

/* Measures the residual. Returns false if it then dropped a term: the smallest that deserves it. */
static bool account(struct pattern *pattern, const struct comm_graph *graph)
{
    double *absent = xcalloc(pattern->terms.count, sizeof *absent);
    struct remainder left = fit_together(pattern, graph, absent);
    pattern->bytes = pattern->pair_bytes = left.total;
    pattern->pairs_explained = explained_share(pattern->residual.bytes, left.total);
    pattern->unstructured = pattern->pairs_explained < STRUCTURED_SHARE;

    bool dropped = false;
    for (size_t i = pattern->terms.count; !dropped && i-- > 0;) {
        struct pattern_term *term = &pattern->terms.items[i];
        bool clutter = i >= SHORT_TERMS && pattern->residual.bytes > 0 &&
                       term->bytes < SMALL_SHARE * left.total;
        dropped =
            clutter || (pattern->unstructured && is_doubtful(term, absent[i])) ||
            (pattern->pairs_explained < CONVINCING_SHARE && is_forced(term, &left, absent[i])) ||
            (i > 0 && is_idle(pattern, term, graph));
        if (dropped) {
            term_clear(term);
            *term = pattern->terms.items[--pattern->terms.count];
        }
    }
    remainder_clear(&left);
    free(absent);
    return !dropped;
}

void account_pairs(struct pattern *pattern, const struct comm_graph *graph)
{
    while (!account(pattern, graph))
        continue;
}

void account_total(struct pattern *pattern)
{
    sort_terms(pattern);
    pattern->explained = explained_share(pattern->residual.bytes, pattern->bytes);
}
