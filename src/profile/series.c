/* The bins of the ranks' time series. */
#include "profile/series.h"

#include "base/memory.h"
#include "profile/loader.h"

#include <math.h>

enum {
    MAX_BINS = 512,
    MIN_BINS = 8,
    MAX_CELLS = 1 << 22, /* ranks times bins */
};

void series_create(struct profile *profile)
{
    if (!profile->measured_ranks)
        return;
    double most =
        fmax(MIN_BINS, fmin(MAX_BINS, floor((double)MAX_CELLS / profile->measured_ranks)));
    double length = profile->to - profile->from;
    double width = profile->interval * fmax(1, ceil(length / profile->interval / most));
    profile->series.from = profile->from;
    profile->series.width = width;
    profile->series.bins = (uint32_t)fmax(1, fmin(most, ceil(length / width)));
    VEC_FOR (node, &profile->nodes) {
        VEC_FOR (rank, &node->ranks) {
            struct rank_bin *bins = xcalloc(profile->series.bins, sizeof *bins);
            for (uint32_t i = 0; i < profile->series.bins; i++)
                bins[i].cpu = bins[i].resident_bytes = NAN;
            profile->ranks[*rank].series = bins;
        }
    }
}

static double position_of(const struct scan *scan, int64_t time)
{
    const struct profile *profile = scan->profile;
    return ((double)(time - scan->origin) / 1e9 - profile->series.from) / profile->series.width;
}

struct series_walk series_walk(const struct scan *scan, int64_t since, struct span within)
{
    struct span interval = {since < scan->time ? since : scan->began, scan->time},
                span = span_intersect(interval, within);
    if (!span_length(span))
        span = interval;
    double from = position_of(scan, span.from), to = position_of(scan, span.to);
    if (to <= from)
        to = nextafter(from, INFINITY);
    return (struct series_walk){
        .at = from, .to = to, .length = to - from, .last = scan->profile->series.bins - 1};
}

bool series_next(struct series_walk *walk)
{
    if (walk->at >= walk->to)
        return false;
    walk->bin = walk->at < 0 ? 0 : walk->at < walk->last ? (uint32_t)walk->at : walk->last;
    double end = walk->bin < walk->last && walk->bin + 1 < walk->to ? walk->bin + 1 : walk->to;
    walk->share = (end - walk->at) / walk->length;
    walk->at = end;
    return true;
}

static int64_t edge(const struct profile *profile, uint32_t bin, int64_t origin)
{
    double ns = (profile->series.from + bin * profile->series.width) * 1e9;
    return origin + (ns < (double)LATEST_TIME ? (int64_t)(ns + 0.5) : LATEST_TIME);
}

struct span series_bin_span(const struct profile *profile, uint32_t bin, int64_t origin)
{
    return (struct span){bin ? edge(profile, bin, origin) : 0, bin + 1 < profile->series.bins
                                                                   ? edge(profile, bin + 1, origin)
                                                                   : LATEST_TIME};
}
