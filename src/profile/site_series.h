/* The seconds of each call site over time, summed over the ranks. */
#ifndef SONDE_PROFILE_SITE_SERIES_H
#define SONDE_PROFILE_SITE_SERIES_H

#include "profile/part.h"

/* Its bins are whole numbers of the profile's, and start with them. */
struct site_series {
    uint32_t bins;
    double width;
    double **sites; /* by site: `bins` seconds, or NULL if it took none */

    /* Private: the frame being read. */
    double *frame_ns;
    VEC(uint32_t) touched;
};

const struct site_series *profile_site_series(const struct profile *profile);

/* For the part that reads the calls. */
void site_series_init(struct site_series *series, const struct profile *profile);
void site_series_frame_end(struct site_series *series, const struct scan *scan);
void site_series_clear(struct site_series *series, const struct profile *profile);

static inline void site_series_add(struct site_series *series, uint32_t site, uint64_t ns)
{
    if (ns && series->frame_ns[site] == 0)
        VEC_PUSH(&series->touched, site);
    series->frame_ns[site] += (double)ns;
}

#endif
