/* Fits scales to a recognised term, and judges whether it is honest and what it saves.
 *
 * The score of an explanation is its length, in units of one unexplained pair: a few for each
 * term's parameters, up to one for each pair that is not met exactly, and a charge for the bytes.
 */
#include "analysis/pattern/cover.h"
#include "analysis/pattern/hunt.h"
#include "analysis/pattern/library/library.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SCREENING_CELLS = 24,
    MEASURED_PAIRS = 512,
    TINY_CELLS = 12,     /* too few for statistics: a term must simply fit well */
    LARGE_PAIRS = 20000, /* from here on, rivals to a term that fits are not worth their time */
    PAIRS_A_PARAMETER = 3,
};

static const double TERM_COST = 3;
static const double INEXACT_COST = 0.3;     /* of a pair with any error at all */
static const double OVERSHOOT_COST = 0.7;   /* more, since no later term can take it back */
static const double BYTES_WEIGHT = 2;       /* all the bytes cost this many times all the pairs */
static const double SAME_SCALE = 0.05;      /* scales this close are one parameter */
static const double NEAR_SCALE = 0.3;       /* a pair this close agrees with its direction */
static const double GOOD_FIT = 0.12;        /* the error, as a share of the bytes */
static const double DIRECTION_EVIDENCE = 3; /* nats */

/* What is left on the pairs of one direction. */
struct tally {
    double pairs, open, fresh;
    double median, floor, scatter;
    double near;     /* the share of pairs that agree with the median */
    double evidence; /* against pairs drawn at random, in nats */
    double bytes;    /* open, up to twice the median each */
    double error;    /* about the median */
    uint64_t key;
    bool exact_floor, kept;
};

struct fit {
    struct hunt *hunt;
    const struct pattern_term *term;
    pair_list *cover;
    struct tally *tallies;
    double member_cost, order_cost;
    bool renumbered; /* in an order of its own, which no earlier term has paid for */
    VEC(uint64_t) offered;
};

enum scaling {
    SCALE_MEDIAN, /* each direction's own: right for one noisy term */
    SCALE_FLOOR,  /* below the pairs that other terms add to */
    SCALE_COMMON, /* the lowest floor for all: right where another term covers a whole direction */
    SCALINGS,
};

/* A stencil may show directions that are another term's, so it is also tried without them. */
enum selection {
    SELECT_ALL,
    SELECT_FACES,
    SELECT_SWEEP, /* the heavier face of each axis */
    SELECTIONS,
};

/* The log of the odds against a share `seen` of `count` pairs, when each has the given chance. */
static double surprise(double count, double seen, double chance)
{
    if (seen <= chance)
        return 0;
    double misses = seen < 1 ? (1 - seen) * log((1 - seen) / (1 - chance)) : 0;
    return count * (seen * log(seen / chance) + misses);
}

static double share_within(const double *values, size_t count, double low, double high)
{
    size_t within = 0;
    for (size_t i = 0; i < count; i++)
        within += values[i] >= low && values[i] <= high;
    return (double)within / (double)count;
}

/* Pairs stand out by being heavier than most, or by being alike. */
static double evidence_of(const struct hunt *hunt, const double *values, size_t count,
                          const struct tally *tally)
{
    double half = tally->median / 2, low = tally->median * (1 - SAME_SCALE),
           high = tally->median * (1 + SAME_SCALE);
    double heavy = surprise(tally->pairs, share_within(values, count, half, INFINITY),
                            hunt_chance(hunt, half, INFINITY));
    double alike = surprise(tally->pairs - 1, share_within(values, count, low, high),
                            fmax(2 * SAME_SCALE, hunt_chance(hunt, low, high)));
    return fmax(heavy, alike);
}

static void measure_values(const struct hunt *hunt, const pair_list *pairs, struct tally *tally)
{
    double values[MEASURED_PAIRS];
    size_t count = sample_size(pairs->count, MEASURED_PAIRS), lowest = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t pair = pairs->items[sample_at(pairs->count, MEASURED_PAIRS, i)];
        values[i] = pair == INDEX_NONE ? 0 : hunt->left->bytes[pair];
    }
    values_sort(values, count);
    while (lowest < count && values[lowest] <= 0)
        lowest++;
    if (lowest == count)
        return;
    size_t present = count - lowest;
    tally->median = values[lowest + (present - 1) / 2];
    tally->exact_floor = present > 1 && values[lowest] == values[lowest + 1];
    tally->floor = values[lowest + (tally->exact_floor ? 0 : present / 10)];
    tally->near = share_within(values, count, tally->median * (1 - NEAR_SCALE),
                               tally->median * (1 + NEAR_SCALE));
    tally->evidence = evidence_of(hunt, values, count, tally);

    /* Where many pairs agree to the byte, the rest differ for a reason. */
    size_t repeats = 0;
    for (size_t i = lowest + 1; i < count; i++)
        repeats += values[i] == values[i - 1];
    double agreeing = share_within(values, count, tally->median, tally->median);
    if (present > 3 && 2 * repeats >= present && agreeing > 0.1)
        return;
    for (size_t i = lowest; i < count; i++)
        values[i] = fabs(values[i] - tally->median);
    tally->scatter = fmin(5 * values_median(values + lowest, present), tally->median);
}

static struct tally measure(const struct hunt *hunt, const pair_list *pairs, bool tiny)
{
    struct tally tally = {.pairs = (double)pairs->count};
    VEC_FOR (pair, pairs)
        tally.open += remainder_at(hunt->left, *pair) > 0;
    if (2 * tally.open <= tally.pairs)
        return tally;
    measure_values(hunt, pairs, &tally);
    VEC_FOR (pair, pairs) {
        double bytes = remainder_at(hunt->left, *pair);
        tally.fresh += bytes > 0 && !(hunt->left->marks[*pair] & PAIR_SHAPED);
        tally.bytes += bytes < 2 * tally.median ? bytes : 2 * tally.median;
        tally.error += fabs(bytes - tally.median);
        tally.key += hash_mix(*pair + 1ULL);
    }
    tally.kept = tally.median > 0 && (tiny || tally.evidence >= DIRECTION_EVIDENCE);
    return tally;
}

static double pair_cost(double left, double observed, double scatter)
{
    if (is_exact(left, observed))
        return 0;
    double error = fabs(left) < observed ? sqrt(fabs(left) / observed) : 1;
    return INEXACT_COST + (1 - INEXACT_COST) * error + (left < -scatter ? OVERSHOOT_COST : 0);
}

/* The change in the score from subtracting `scale` from the pairs. */
static double direction_change(const struct remainder *left, const pair_list *pairs, double scale,
                               double scatter)
{
    double change = 0, bytes = 0;
    VEC_FOR (pair, pairs) {
        double observed = *pair == INDEX_NONE ? 0 : left->graph->bytes[*pair];
        double before = *pair == INDEX_NONE ? 0 : left->bytes[*pair];
        /* A pair within an earlier term's scatter cannot tell that it is overshot. */
        bool blurred = before != 0 && remainder_at(left, *pair) == 0;
        change += observed == 0
                      ? 1
                      : pair_cost(before - scale, observed, blurred ? INFINITY : scatter) -
                            pair_cost(before, observed, INFINITY);
        bytes += fabs(before - scale) - fabs(before);
    }
    return change + BYTES_WEIGHT * left->total_pairs * bytes / left->total;
}

static double distinct_scales(const struct pattern_term *term, double tolerance)
{
    double distinct = 0;
    VEC_FOR (direction, &term->directions) {
        const struct pattern_direction *earlier = term->directions.items;
        while (fabs(earlier->scale - direction->scale) > tolerance * direction->scale)
            earlier++;
        distinct += earlier == direction;
    }
    return distinct;
}

bool term_is_renumbered(const struct pattern_term *term)
{
    return !term->grid->in_order && (term->kind == PATTERN_STENCIL || term->kind == PATTERN_SWEEP ||
                                     term->kind == PATTERN_RING ||
                                     term->kind == PATTERN_BUTTERFLY || term->kind == PATTERN_TREE);
}

static bool fits_well(const struct tally *sum)
{
    return sum->error <= GOOD_FIT * sum->bytes;
}

/* Whether the term's pairs are the open pairs, no more and no fewer, and that is not every pair. */
static bool is_all_that_is_open(const struct hunt *hunt, const struct tally *sum)
{
    return sum->open == sum->pairs && sum->open == hunt->left->open_pairs &&
           sum->open < (double)hunt->active_ranks * (hunt->active_ranks - 1);
}

static bool stands_out(const struct fit *fit, const struct pattern_term *term,
                       const struct tally *sum, double parameters)
{
    double cells = term->grid->cells, share = sum->bytes / fit->hunt->left->open_bytes;
    double needed = 6 + 2 * log(fit->hunt->active_ranks) + 1.5 * parameters;
    if (fit->renumbered)
        needed += 0.8 * lgamma(cells + 1);
    if (term->kind == PATTERN_MANY_TO_MANY && cells > 0.75 * fit->hunt->active_ranks &&
        term->groups == 1)
        return sum->near >= 0.55 * sum->pairs;
    if (sum->evidence >= needed)
        return true;
    if (cells > TINY_CELLS)
        return term->grid->axes > 2 && is_all_that_is_open(fit->hunt, sum) && fits_well(sum);
    return fits_well(sum) && share >= (fit->renumbered ? 0.95 : 0.5);
}

/* An uneven part of an earlier term, such as its boundary, is not a pattern of its own. */
static bool is_patch(const struct hunt *hunt, const struct pattern_term *term,
                     const struct tally *sum)
{
    bool gridded = term->kind == PATTERN_STENCIL || term->kind == PATTERN_SWEEP;
    bool exact = is_exact(sum->error, sum->bytes);
    if (term->grid->cells < hunt->ranks || term_is_renumbered(term))
        return 3 * sum->fresh < sum->open &&
               (gridded || !exact || 3 * sum->bytes < hunt->left->open_bytes);
    return gridded && 10 * sum->fresh < sum->open && !exact;
}

/* `sum` adds up the tallies of the term's directions. */
static bool is_honest(const struct fit *fit, const struct pattern_term *term,
                      const struct tally *sum)
{
    const struct hunt *hunt = fit->hunt;
    const struct pattern_grid *grid = term->grid;
    double share = sum->bytes / hunt->left->open_bytes, presence = sum->open / sum->pairs;
    double lengths = transpose_is_square(term) ? 0 : grid->axes - 1;
    double parameters = distinct_scales(term, SAME_SCALE) + lengths + fit->member_cost;
    bool is_everything = presence == 1 && sum->open == hunt->left->total_pairs;
    if (sum->open < (is_everything ? 2 : PAIRS_A_PARAMETER) * parameters ||
        presence < (grid->axes > 1 ? 0.7 : 0.8))
        return false;

    /* Bytes that scatter widely prove nothing, so the pairs themselves must. */
    if (2 * sum->near < sum->open &&
        (presence < 0.9 || (share < 0.4 && 2 * sum->open < hunt->left->open_pairs)))
        return false;
    /* Any ranks can be lined up along some of their pairs, but not along all that they have. */
    bool thin = sum->open < 1.3 * grid->cells, alone = presence == 1 && share >= 0.95;
    if (fit->renumbered && (thin ? !alone : grid->axes == 1 && share < 0.8))
        return false;
    return !is_patch(hunt, term, sum) && stands_out(fit, term, sum, parameters);
}

static double term_cost(const struct fit *fit, const struct pattern_term *term)
{
    double scales = (distinct_scales(term, SAME_SCALE) + distinct_scales(term, 0)) / 2;
    return TERM_COST * (fit->member_cost > 0 ? 1.5 : 1) + scales +
           (fit->member_cost + fit->order_cost) / 2 + pattern_type_of(term->kind)->cost(term);
}

static bool is_chosen(const struct fit *fit, size_t direction, enum selection selection)
{
    const struct pattern_direction *directions = fit->term->directions.items;
    const struct tally *tallies = fit->tallies;
    if (!tallies[direction].kept || selection == SELECT_ALL)
        return tallies[direction].kept;
    int axis = stencil_face_axis(&directions[direction]);
    for (size_t i = 0; selection == SELECT_SWEEP && i < fit->term->directions.count; i++)
        if (tallies[i].kept && stencil_face_axis(&directions[i]) == axis &&
            tallies[i].floor > tallies[direction].floor)
            return false;
    return axis >= 0;
}

static void add_tally(struct tally *sum, const struct tally *tally)
{
    sum->pairs += tally->pairs;
    sum->open += tally->open;
    sum->fresh += tally->fresh;
    sum->near += tally->near * tally->pairs;
    sum->evidence += tally->evidence;
    sum->bytes += tally->bytes;
    sum->error += tally->error;
}

static struct candidate scale_term(const struct fit *fit, enum scaling scaling,
                                   enum selection selection, struct tally *sum)
{
    size_t count = fit->term->directions.count;
    double common = INFINITY;
    for (size_t i = 0; i < count; i++)
        if (is_chosen(fit, i, selection))
            common = fmin(common, fit->tallies[i].floor);

    struct candidate candidate = {.term = term_copy(fit->term),
                                  .scatter = xcalloc(count, sizeof *candidate.scatter),
                                  .key = fit->hunt->key,
                                  .parent = fit->hunt->parent};
    candidate.term.directions.count = 0;
    candidate.plain = fit->hunt->plain_shortlist != NULL;
    for (size_t i = 0; i < count; i++) {
        const struct tally *tally = &fit->tallies[i];
        if (!is_chosen(fit, i, selection))
            continue;
        /* A floor within the scatter is only the low end of the noise. */
        bool noise = !tally->exact_floor && tally->median - tally->floor <= tally->scatter / 2;
        struct pattern_direction direction = fit->term->directions.items[i];
        direction.pairs = tally->pairs;
        direction.scale = scaling == SCALE_COMMON            ? common
                          : scaling == SCALE_FLOOR && !noise ? tally->floor
                                                             : tally->median;
        bool exact = scaling != SCALE_MEDIAN && tally->exact_floor;
        candidate.scatter[candidate.term.directions.count] = exact ? 0 : tally->scatter;
        candidate.key += tally->key * (uint64_t)fmod(direction.scale * 1024, 0x1p63);
        candidate.plain &=
            direction.scale == common && tally->exact_floor && tally->open == tally->pairs;
        VEC_PUSH(&candidate.term.directions, direction);
        add_tally(sum, tally);
    }
    return candidate;
}

static bool is_new(struct fit *fit, uint64_t key)
{
    VEC_FOR (offered, &fit->offered)
        if (*offered == key)
            return false;
    VEC_PUSH(&fit->offered, key);
    return true;
}

static void offer_scaled(struct fit *fit, enum scaling scaling, enum selection selection)
{
    struct hunt *hunt = fit->hunt;
    struct tally sum = {0};
    struct candidate candidate = scale_term(fit, scaling, selection, &sum);
    struct pattern_term *term = &candidate.term;
    const struct pattern_type *type = pattern_type_of(term->kind);
    if (!term->directions.count || !is_new(fit, candidate.key) ||
        (type->settle && !type->settle(term)) || !is_honest(fit, term, &sum)) {
        candidate_clear(&candidate);
        return;
    }

    candidate.score = hunt->score + term_cost(fit, term);
    for (size_t i = 0, at = 0; i < fit->term->directions.count; i++) {
        if (!is_chosen(fit, i, selection))
            continue;
        candidate.score += direction_change(
            hunt->left, &fit->cover[i], term->directions.items[at].scale, candidate.scatter[at]);
        at++;
    }
    hunt->budget->work -= sum.pairs;
    bool completes = sum.open == hunt->left->open_pairs && sum.error == 0;
    /* A small term that does not pay for itself may still be one of two that make the sum exact. */
    bool nearly_completes = sum.open == sum.pairs && 3 * sum.open > hunt->left->open_pairs;
    if (candidate.score >= hunt->score + (nearly_completes ? TERM_COST : 0) && !completes) {
        candidate_clear(&candidate);
        return;
    }
    double share = sum.bytes / hunt->left->open_bytes;
    hunt->best_share = fmax(hunt->best_share, share * sum.open / sum.pairs);
    hunt->accounted |= share > 0.99 && sum.open == sum.pairs && fits_well(&sum);
    hunt->settled |=
        hunt->left->total_pairs > LARGE_PAIRS && share > 0.9999 && sum.open == sum.pairs;
    shortlist_add(candidate.plain ? hunt->plain_shortlist : hunt->shortlist, &candidate);
}

/* A look at a few cells turns most terms away. */
static bool is_promising(const struct hunt *hunt, const struct pattern_term *term)
{
    pair_list *cover = cover_create(hunt->left->graph, term, SCREENING_CELLS);
    bool promising = false;
    for (size_t i = 0; i < term->directions.count; i++) {
        size_t open = 0;
        VEC_FOR (pair, &cover[i])
            open += remainder_at(hunt->left, *pair) > 0;
        promising |= 2 * open > cover[i].count;
        hunt->budget->work -= (double)cover[i].count;
    }
    cover_destroy(cover, term->directions.count);
    return promising;
}

static void fit_term(struct hunt *hunt, const struct pattern_term *term)
{
    const struct pattern_grid *grid = term->grid;
    size_t count = term->directions.count;
    struct fit fit = {
        .hunt = hunt,
        .term = term,
        .cover = cover_create(hunt->left->graph, term, 0),
        .tallies = xcalloc(count, sizeof *fit.tallies),
        .member_cost = grid_member_cost(grid, hunt->ranks),
    };
    const struct pattern_grid *known = hunt->numbering;
    bool paid = known && known->cells == grid->cells &&
                !memcmp(known->rank_at, grid->rank_at, (size_t)grid->cells * sizeof *grid->rank_at);
    fit.renumbered = !paid && term_is_renumbered(term);
    if (fit.renumbered)
        fit.order_cost = grid->cells / 2.0;
    else if (!paid && !grid->in_order)
        fit.member_cost = grid_listing_cost(grid);

    /* Pairs of everybody with everybody have nothing to stand out from. */
    bool untested = grid->cells <= TINY_CELLS || term->kind == PATTERN_MANY_TO_MANY ||
                    (term->kind == PATTERN_TREE && count > 2);
    struct tally sum = {0};
    for (size_t i = 0; i < count; i++) {
        fit.tallies[i] = measure(hunt, &fit.cover[i], untested);
        add_tally(&sum, &fit.tallies[i]);
        hunt->budget->work -= 2 * (double)fit.cover[i].count;
    }
    /* A corner of a small grid has too few pairs to prove itself, but the whole may. */
    for (size_t i = 0; i < count && is_all_that_is_open(hunt, &sum) && fits_well(&sum); i++)
        fit.tallies[i].kept = fit.tallies[i].median > 0;
    for (int selection = 0; selection < (term->kind == PATTERN_STENCIL ? SELECTIONS : 1);
         selection++)
        for (int scaling = 0; scaling < SCALINGS; scaling++)
            offer_scaled(&fit, scaling, selection);
    cover_destroy(fit.cover, count);
    free(fit.tallies);
    free(fit.offered.items);
}

void hunt_offer(struct hunt *hunt, struct pattern_term *term)
{
    if (!hunt->settled && is_promising(hunt, term))
        fit_term(hunt, term);
    term_clear(term);
}
