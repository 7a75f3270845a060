/* Offsets between the nodes' clocks.
 *
 * The step is cut into stretches, and for each pair of clocks the best lower and upper bound of
 * each stretch is kept with its time. Drift is taken to be steady between neighbouring stretches,
 * so the line between two bounds is a bound too. Each clock then takes its tightest path to 0. */
#include "analysis/balance/clocks.h"

#include "base/index.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* The fastest that NTP slews a clock, and more than any working crystal is out. */
#define MAX_DRIFT 500e-6

enum {
    STRETCHES = 64,
    PAIRS_A_CLOCK = 16,
};

struct point {
    double when, value;
};

/* Lower bounds; upper ones are kept negated, so that the same code serves. */
struct bounds {
    struct point points[STRETCHES];
    int count; /* after pack_bounds */
};

struct track {
    struct clock_offset at[STRETCHES + 1];
    double mean_error;
};

struct pair {
    uint32_t clock, other;
    struct bounds low, negated_high;
    struct track track;
};

struct clocks {
    uint32_t count;
    double stretch, stretches_a_ns;
    struct index index;
    VEC(struct pair) pairs;
    struct pair *recent;
    struct track *tracks; /* by clock */
};

struct clocks *clocks_create(uint32_t count, double duration)
{
    struct clocks *clocks = xcalloc(1, sizeof *clocks);
    clocks->count = count;
    clocks->stretch = fmax(duration, 1) / STRETCHES;
    clocks->stretches_a_ns = 1 / clocks->stretch;
    return clocks;
}

void clocks_destroy(struct clocks *clocks)
{
    index_clear(&clocks->index);
    free(clocks->pairs.items);
    free(clocks->tracks);
    free(clocks);
}

static int stretch_of(const struct clocks *clocks, double when)
{
    double at = when * clocks->stretches_a_ns;
    return at < 0 ? 0 : at < STRETCHES ? (int)at : STRETCHES - 1;
}

static struct pair *find_pair(struct clocks *clocks, uint32_t clock, uint32_t other)
{
    uint32_t at = index_find(&clocks->index, clock, other);
    if (at != INDEX_NONE)
        return &clocks->pairs.items[at];
    if (other && clocks->pairs.count >= (size_t)PAIRS_A_CLOCK * clocks->count)
        return NULL;
    at = index_add(&clocks->index, clock, other, NULL);
    struct pair *pair = VEC_EXTEND(&clocks->pairs, (size_t)at + 1) + at;
    pair->clock = clock;
    pair->other = other;
    for (int i = 0; i < STRETCHES; i++)
        pair->low.points[i].value = pair->negated_high.points[i].value = -INFINITY;
    return pair;
}

void clocks_bound(struct clocks *clocks, uint32_t clock, uint32_t other, double when, double low,
                  double high)
{
    struct pair *pair = clocks->recent;
    if (!pair || pair->clock != clock || pair->other != other)
        pair = clocks->recent = find_pair(clocks, clock, other);
    if (!pair)
        return;
    int at = stretch_of(clocks, when);
    if (low > pair->low.points[at].value)
        pair->low.points[at] = (struct point){when, low};
    if (-high > pair->negated_high.points[at].value)
        pair->negated_high.points[at] = (struct point){when, -high};
}

static void pack_bounds(struct bounds *bounds)
{
    for (int i = 0; i < STRETCHES; i++) {
        if (bounds->points[i].value > -INFINITY)
            bounds->points[bounds->count++] = bounds->points[i];
    }
}

/* Beyond an outer point the offset falls no faster than along the line to that point from the far
 * end of the opposite bound. */
static double extrapolate(struct point outer, struct point far_opposite, double when)
{
    if ((outer.when - far_opposite.when) * (when - outer.when) <= 0)
        return -INFINITY;
    double slope = (outer.value + far_opposite.value) / (outer.when - far_opposite.when);
    return outer.value + slope * (when - outer.when);
}

static double bound_at(const struct bounds *own, const struct bounds *opposite, double when)
{
    const struct point *points = own->points;
    double best = -INFINITY;
    int after = 0;
    for (int i = 0; i < own->count; i++) {
        double value = points[i].value - MAX_DRIFT * fabs(when - points[i].when);
        best = value > best ? value : best;
        after += points[i].when <= when;
    }
    if (!after)
        return fmax(best, extrapolate(points[0], opposite->points[opposite->count - 1], when));
    if (after == own->count)
        return fmax(best, extrapolate(points[after - 1], opposite->points[0], when));
    struct point a = points[after - 1], b = points[after];
    return fmax(best, a.value + (b.value - a.value) * (when - a.when) / (b.when - a.when));
}

/* Bounds cross where a clock was stepped; how far they cross is then the error. */
static void trace_pair(const struct clocks *clocks, struct pair *pair)
{
    pack_bounds(&pair->low);
    pack_bounds(&pair->negated_high);
    for (int i = 0; i <= STRETCHES; i++) {
        double low = bound_at(&pair->low, &pair->negated_high, i * clocks->stretch);
        double high = -bound_at(&pair->negated_high, &pair->low, i * clocks->stretch);
        double error = high >= low ? (high - low) / 2 : low - high;
        pair->track.at[i] = (struct clock_offset){(low + high) / 2, error};
        pair->track.mean_error += error / (STRETCHES + 1);
    }
}

/* Reaches `to` through `from` and the pair between them, if that is better than before. */
static bool improve(struct track *to, const struct track *from, const struct track *link, int sign)
{
    if (!(from->mean_error + link->mean_error < to->mean_error))
        return false;
    to->mean_error = from->mean_error + link->mean_error;
    for (int i = 0; i <= STRETCHES; i++)
        to->at[i] = (struct clock_offset){from->at[i].offset + sign * link->at[i].offset,
                                          from->at[i].error + link->at[i].error};
    return true;
}

void clocks_solve(struct clocks *clocks)
{
    struct track *tracks = clocks->tracks = xcalloc(clocks->count, sizeof *tracks);
    for (uint32_t clock = 1; clock < clocks->count; clock++)
        tracks[clock].mean_error = INFINITY;
    VEC_FOR (pair, &clocks->pairs)
        trace_pair(clocks, pair);
    for (bool changed = true; changed;) {
        changed = false;
        VEC_FOR (pair, &clocks->pairs) {
            changed |= improve(&tracks[pair->clock], &tracks[pair->other], &pair->track, 1);
            changed |= improve(&tracks[pair->other], &tracks[pair->clock], &pair->track, -1);
        }
    }
}

struct clock_offset clocks_offset(const struct clocks *clocks, uint32_t clock, double when)
{
    const struct track *track = &clocks->tracks[clock];
    if (isinf(track->mean_error))
        return (struct clock_offset){0, INFINITY};
    int at = stretch_of(clocks, when);
    struct clock_offset a = track->at[at], b = track->at[at + 1];
    return (struct clock_offset){a.offset +
                                     (b.offset - a.offset) * (when * clocks->stretches_a_ns - at),
                                 a.error > b.error ? a.error : b.error};
}
