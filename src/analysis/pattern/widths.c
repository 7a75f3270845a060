/* A halo is as large as the side that two blocks share: the product of their widths along the axes
 * that a direction does not cross. Widths and scales are fitted in turn, by medians. */
#include "analysis/pattern/widths.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum {
    ROUNDS = 3,
    SAMPLED_CELLS = 4096,
    CELLS_A_WIDTH = 32, /* sampled, where an axis is long */
    PAIRS_A_PARAMETER = 3,
};

static const double POOR_FIT = 0.04; /* of the term's bytes */
static const double NEEDED_GAIN = 0.5;

struct sample {
    struct cell_pair pair;
    double bytes; /* that the other terms leave */
};

typedef VEC(struct sample) sample_list;
typedef VEC(double) ratio_list;

double widths_pair_bytes(const struct pattern_term *term, const struct cell_pair *pair)
{
    const struct pattern_direction *direction = &term->directions.items[pair->direction];
    double bytes = direction->scale;
    if (term->cuts.by_contact)
        return bytes * bisection_contact(term, pair);
    if (!term->widths[0])
        return bytes;
    int32_t at[GRID_MAX_AXES];
    grid_coordinates(term->grid, pair->from, at);
    for (int axis = 0; axis < term->grid->axes; axis++)
        bytes *= direction->offset[axis] ? 1 : term->widths[axis][at[axis]];
    return bytes;
}

static uint32_t graph_pair(const struct remainder *left, const struct pattern_term *term,
                           const struct cell_pair *pair)
{
    return comm_graph_find(left->graph, term->grid->rank_at[pair->from],
                           term->grid->rank_at[pair->to]);
}

static sample_list take_samples(const struct pattern_term *term, const struct remainder *left,
                                size_t most)
{
    sample_list samples = {0};
    cell_pairs pairs = {0};
    size_t cells = (size_t)term->grid->cells;
    for (size_t i = 0; i < sample_size(cells, most); i++)
        pattern_type_of(term->kind)->generate(term, (int32_t)sample_at(cells, most, i), &pairs);
    VEC_FOR (pair, &pairs) {
        uint32_t found = graph_pair(left, term, pair);
        double bytes = found == INDEX_NONE ? 0 : left->bytes[found] + widths_pair_bytes(term, pair);
        VEC_PUSH(&samples, (struct sample){*pair, bytes});
    }
    free(pairs.items);
    return samples;
}

/* As a share of the samples' bytes. */
static double misfit(const struct pattern_term *term, const sample_list *samples)
{
    double error = 0, bytes = 0;
    VEC_FOR (sample, samples) {
        error += fabs(sample->bytes - widths_pair_bytes(term, &sample->pair));
        bytes += fabs(sample->bytes);
    }
    return bytes > 0 ? error / bytes : 0;
}

/* Corrects the widths of `axis`, or with a negative one the scales. */
static void correct(struct pattern_term *term, const sample_list *samples, int axis)
{
    size_t count = axis < 0 ? term->directions.count : (size_t)term->grid->dims[axis];
    ratio_list *ratios = xcalloc(count, sizeof *ratios);
    VEC_FOR (sample, samples) {
        int32_t at[GRID_MAX_AXES];
        grid_coordinates(term->grid, sample->pair.from, at);
        uint32_t direction = sample->pair.direction;
        if (sample->bytes > 0 && (axis < 0 || !term->directions.items[direction].offset[axis]))
            VEC_PUSH(&ratios[axis < 0 ? direction : (uint32_t)at[axis]],
                     sample->bytes / widths_pair_bytes(term, &sample->pair));
    }
    for (size_t i = 0; i < count; i++) {
        double *value = axis < 0 ? &term->directions.items[i].scale : &term->widths[axis][i];
        *value *= ratios[i].count ? values_median(ratios[i].items, ratios[i].count) : 1;
        free(ratios[i].items);
    }
    free(ratios);
}

/* Puts `fitted` in the place of `term`. */
static void adopt(struct pattern_term *term, struct pattern_term fitted, struct remainder *left)
{
    cell_pairs pairs = {0};
    fitted.bytes = 0;
    for (int32_t cell = 0; cell < term->grid->cells; cell++) {
        pairs.count = 0;
        pattern_type_of(term->kind)->generate(term, cell, &pairs);
        VEC_FOR (pair, &pairs) {
            double bytes = widths_pair_bytes(&fitted, pair);
            uint32_t found = graph_pair(left, term, pair);
            fitted.bytes += bytes;
            if (found != INDEX_NONE)
                left->bytes[found] += widths_pair_bytes(term, pair) - bytes;
        }
    }
    free(pairs.items);
    fitted.scale = fitted.bytes / fitted.pairs;
    term_clear(term);
    *term = fitted;
}

/* A bisection's blocks follow from the number of ranks, so only the scales are fitted. */
static void fit_contacts(struct pattern_term *term, struct remainder *left)
{
    sample_list samples = take_samples(term, left, SAMPLED_CELLS);
    struct pattern_term fitted = term_copy(term);
    fitted.cuts.by_contact = true;
    correct(&fitted, &samples, -1);
    adopt(term, fitted, left);
    free(samples.items);
}

void widths_fit(struct pattern_term *term, struct remainder *left)
{
    const struct pattern_grid *grid = term->grid;
    if (term->kind == PATTERN_BISECTION)
        fit_contacts(term, left);
    if ((term->kind != PATTERN_STENCIL && term->kind != PATTERN_SWEEP) || grid->axes < 2)
        return;
    size_t parameters = term->directions.count;
    for (int axis = 0; axis < grid->axes; axis++)
        parameters += (size_t)grid->dims[axis] - 1;
    if (term->pairs < PAIRS_A_PARAMETER * (double)parameters)
        return;

    sample_list samples = take_samples(term, left, SAMPLED_CELLS + CELLS_A_WIDTH * parameters);
    double before = misfit(term, &samples);
    if (before > POOR_FIT) {
        struct pattern_term fitted = term_copy(term);
        for (int axis = 0; axis < grid->axes; axis++) {
            fitted.widths[axis] = xcalloc((size_t)grid->dims[axis], sizeof(double));
            for (int32_t i = 0; i < grid->dims[axis]; i++)
                fitted.widths[axis][i] = 1;
        }
        for (int round = 0; round < ROUNDS; round++)
            for (int axis = grid->axes - 1; axis >= -1; axis--)
                correct(&fitted, &samples, axis);
        /* Each parameter absorbs a pair or so even of pure noise. */
        double by_chance = 1 - (double)parameters / term->pairs;
        if (misfit(&fitted, &samples) < (1 - NEEDED_GAIN) * by_chance * before)
            adopt(term, fitted, left);
        else
            term_clear(&fitted);
    }
    free(samples.items);
}
