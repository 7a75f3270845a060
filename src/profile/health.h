/* The health of a step's nodes while it ran. Regions do not narrow it. */
#ifndef SONDE_PROFILE_HEALTH_H
#define SONDE_PROFILE_HEALTH_H

#include "profile/health_metric.h"
#include "profile/profile.h"

struct health_sample {
    double from, to; /* seconds from the step's start */
    float values[HEALTH_METRICS];
};

struct node_health {
    VEC(struct health_sample) samples;     /* in order; a long run's are merged */
    float peaks[HEALTH_METRICS];           /* of the samples as they were taken */
    double iowait_seconds;                 /* summed over cores; NaN if not measured */
    VEC(struct health_device_row) devices; /* totals, and `time` is unused */
    VEC(struct health_core_row) cores;     /* likewise */
};

/* NULL if the node has no sample. */
const struct node_health *profile_health(const struct profile *profile, uint32_t node);

/* A metric's mean over a span of time, or NaN. `health` may be NULL. */
double health_mean(const struct node_health *health, enum health_metric metric, double from,
                   double to);

/* The seconds of a sample that lie within a span. */
double health_overlap(const struct health_sample *sample, double from, double to);

#endif
