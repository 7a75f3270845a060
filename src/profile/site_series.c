/* The seconds of each call site over time. */
#include "profile/site_series.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_BINS = 128
};

void site_series_init(struct site_series *series, const struct profile *profile)
{
    uint32_t merged = (profile->series.bins + MOST_BINS - 1) / MOST_BINS;
    *series = (struct site_series){
        .bins = merged ? (profile->series.bins + merged - 1) / merged : 0,
        .width = profile->series.width * merged,
        .sites = xcalloc(profile->sites.count, sizeof *series->sites),
        .frame_ns = xcalloc(profile->sites.count, sizeof *series->frame_ns),
    };
}

static double position_of(const struct site_series *series, const struct scan *scan, int64_t time)
{
    double seconds = (double)(time - scan->origin) / 1e9 - scan->profile->series.from;
    return fmin(series->bins, fmax(0, seconds / series->width));
}

/* A frame's calls ended within it, and are spread evenly over its interval. */
void site_series_frame_end(struct site_series *series, const struct scan *scan)
{
    double from = position_of(series, scan, scan->began);
    double to = fmax(from, position_of(series, scan, scan->time));
    uint32_t bin = (uint32_t)fmax(0, fmin(series->bins - 1, from));
    do {
        double share = to > from ? (fmin(to, bin + 1) - fmax(from, bin)) / (to - from) : 1;
        VEC_FOR (site, &series->touched) {
            if (!series->sites[*site])
                series->sites[*site] = xcalloc(series->bins, sizeof(double));
            series->sites[*site][bin] += series->frame_ns[*site] / 1e9 * share;
        }
    } while (++bin < to);
    VEC_FOR (site, &series->touched)
        series->frame_ns[*site] = 0;
    series->touched.count = 0;
}

void site_series_clear(struct site_series *series, const struct profile *profile)
{
    for (size_t site = 0; site < profile->sites.count; site++)
        free(series->sites[site]);
    free((void *)series->sites);
    free(series->frame_ns);
    free(series->touched.items);
}
