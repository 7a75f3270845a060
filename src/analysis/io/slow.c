/* Finds each node's slow stretches of I/O, and joins those that coincide into phases. */
#include "analysis/io/slow.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_PHASES = 32,
    MOST_NAMED = 4, /* nodes in a sentence */
};

/* A slow stretch takes at least this many times the usual time, */
static const double least_slowdown = 2;

/* is lost for at least this share of its length, so that far-apart hiccups stay apart, */
static const double least_density = 0.1;

/* and costs a rank both of these: seconds, and a share of the step. */
static const double least_seconds = 0.2, least_share = 0.01;

/* Hiccups that go on all the time are no phase. So this share of the work lies outside all slow
 * stretches, and a stretch is this many times as slow as that work. */
static const double least_rest = 0.2, least_contrast = 1.5;

struct stretch {
    uint32_t node, first, end; /* bins */
    double actual, usual;      /* a rank */
    double ranks;
};

typedef VEC(struct stretch) stretches;

struct search {
    const struct io_pace *pace;
    uint32_t node;
    double ranks, least_loss;
    stretches *found;
};

static void keep_if_costly(const struct search *search, uint32_t first, uint32_t end)
{
    const struct io_pace_bin *bins = io_pace_of(search->pace, search->node);
    struct stretch stretch = {search->node, first, end, .ranks = search->ranks};
    for (uint32_t bin = first; bin < end; bin++) {
        stretch.actual += bins[bin].actual / search->ranks;
        stretch.usual += bins[bin].usual / search->ranks;
    }
    if (stretch.actual - stretch.usual >= search->least_loss)
        VEC_PUSH(search->found, stretch);
}

/* A running score rises in slow bins and falls in others. A stretch reaches from where it left zero
 * to its peak, and is over once the score has fallen by half. */
static void search_node(const struct search *search)
{
    const struct io_pace_bin *bins = io_pace_of(search->pace, search->node);
    const struct time_axis *axis = &search->pace->axis;
    double score = 0, peak = 0;
    uint32_t first = 0, end = 0;
    for (uint32_t bin = 0; bin < axis->bins; bin++) {
        score += (bins[bin].actual - least_slowdown * bins[bin].usual) / search->ranks -
                 least_density * axis->width;
        if (score > peak) {
            peak = score;
            end = bin + 1;
        } else if (score <= peak / 2) {
            keep_if_costly(search, first, end);
            score = peak = 0;
            first = end = bin + 1;
        }
    }
    keep_if_costly(search, first, end);
}

/* How many of a node's ranks its I/O time is spread over: 1 if one rank has it all. */
static double effective_ranks(const struct io_totals *totals, const struct profile_node *node)
{
    double sum = 0, most = 0;
    VEC_FOR (rank, &node->ranks) {
        sum += totals->rank_seconds[*rank] / fmax(totals->scale[*rank], 1e-9);
        most = fmax(most, totals->rank_seconds[*rank]);
    }
    return most > 0 ? sum / most : 1;
}

/* The slowdown that a stretch must reach to stand out from the rest of the run. */
static double slowdown_needed(const struct profile *profile, const struct io_pace *pace,
                              const stretches *found)
{
    double actual = 0, usual = 0;
    for (size_t i = 0; i < profile->nodes.count * pace->axis.bins; i++) {
        actual += pace->bins[i].actual;
        usual += pace->bins[i].usual;
    }
    double all = usual;
    VEC_FOR (stretch, found) {
        actual -= stretch->actual * stretch->ranks;
        usual -= stretch->usual * stretch->ranks;
    }
    return usual > least_rest * all ? least_contrast * actual / usual : INFINITY;
}

static int costliest_first(const void *left, const void *right)
{
    const struct stretch *a = left, *b = right;
    int order = COMPARE(b->actual - b->usual, a->actual - a->usual);
    return order ? order : COMPARE(a->node, b->node);
}

/* Stretches come costliest first, so a phase has the times and figures of its worst node. */
static void place(struct io_slow *slow, const struct time_axis *axis, const struct stretch *stretch)
{
    double from = time_axis_edge(axis, stretch->first), to = time_axis_edge(axis, stretch->end);
    VEC_FOR (phase, &slow->phases) {
        if (from >= phase->to || to <= phase->from)
            continue;
        VEC_FOR (node, &phase->nodes)
            if (*node == stretch->node)
                return;
        VEC_PUSH(&phase->nodes, stretch->node);
        return;
    }
    struct io_slow_phase phase = {from, to, .lost_seconds = stretch->actual - stretch->usual,
                                  .slowdown = stretch->actual / stretch->usual};
    phase.lost_seconds = fmin(phase.lost_seconds, to - from);
    slow->lost_seconds += phase.lost_seconds;
    if (slow->phases.count == MOST_PHASES)
        return;
    VEC_PUSH(&phase.nodes, stretch->node);
    VEC_PUSH(&slow->phases, phase);
}

static void *compute(struct analysis_context *context)
{
    const struct profile *profile = context->profile;
    const struct io_totals *totals = analysis_get(context, &io_totals_analysis);
    const struct io_events *events = analysis_get(context, &io_events_analysis);
    if (!totals)
        return NULL;
    stretches found = {0};
    for (uint32_t node = 0; node < profile->nodes.count; node++)
        search_node(&(struct search){&events->pace, node,
                                     effective_ranks(totals, &profile->nodes.items[node]),
                                     fmax(least_seconds, least_share * totals->elapsed), &found});
    vec_sort(found.items, found.count, sizeof *found.items, costliest_first);
    struct io_slow *slow = xcalloc(1, sizeof *slow);
    double needed = slowdown_needed(profile, &events->pace, &found);
    VEC_FOR (stretch, &found)
        if (stretch->actual >= needed * stretch->usual)
            place(slow, &events->pace.axis, stretch);
    free(found.items);
    slow->lost_seconds = fmin(slow->lost_seconds, totals->seconds.max);
    VEC_FOR (phase, &slow->phases)
        io_slow_weigh(phase, slow, profile, &events->pace);
    return slow;
}

static void destroy(void *result)
{
    struct io_slow *slow = result;
    VEC_FOR (phase, &slow->phases) {
        free(phase->nodes.items);
        free(phase->evidence.items);
    }
    free(slow->phases.items);
    free(slow);
}

const struct analysis io_slow_analysis = {.compute = compute, .destroy = destroy};

char *io_slow_describe(const struct profile *profile, const struct io_slow_phase *phase)
{
    struct buffer text = {0};
    buffer_printf(&text, "I/O on ");
    for (size_t i = 0; i < phase->nodes.count && i < MOST_NAMED; i++)
        buffer_printf(&text, "%s%s", i ? ", " : "",
                      profile->nodes.items[phase->nodes.items[i]].host);
    if (phase->nodes.count > MOST_NAMED)
        buffer_printf(&text, " and %zu more", phase->nodes.count - MOST_NAMED);
    buffer_printf(&text, " took %s%.*f times its usual time from %s to %s, and lost %s.",
                  phase->nodes.count > 1 ? "up to " : "", phase->slowdown < 10, phase->slowdown,
                  units_seconds(phase->from).text, units_seconds(phase->to).text,
                  units_seconds(phase->lost_seconds).text);
    return buffer_take(&text);
}
