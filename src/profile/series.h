/* The bins of the ranks' time series, for any part that keeps a series of its own too. */
#ifndef SONDE_PROFILE_SERIES_H
#define SONDE_PROFILE_SERIES_H

#include "profile/part.h"
#include "profile/spans.h"

/* Chooses the bins, the fewer the more ranks there are, and gives each measured rank its series. */
void series_create(struct profile *profile);

/* Walks the bins that a span of time overlaps. What lies beyond the series goes to its first or
 * last bin, so that the shares always add up to 1. */
struct series_walk {
    uint32_t bin;
    double share; /* of the span that is in `bin` */

    double at, to, length; /* private; in bins */
    uint32_t last;
};

/* The time from `since` to the scanned frame: the part that is `within`, or all of it if none is.
 * A frame may hold only some processes, so a row's time starts at its process's previous row. */
struct series_walk series_walk(const struct scan *scan, int64_t since, struct span within);
bool series_next(struct series_walk *walk);

/* A bin's time on a clock where the step began at `origin`. The outer bins are open-ended. */
struct span series_bin_span(const struct profile *profile, uint32_t bin, int64_t origin);

#endif
