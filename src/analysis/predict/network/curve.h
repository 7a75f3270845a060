/* A time as a function of a message's size: a straight line for each protocol step. */
#ifndef SONDE_ANALYSIS_PREDICT_NETWORK_CURVE_H
#define SONDE_ANALYSIS_PREDICT_NETWORK_CURVE_H

#include "base/error.h"

#include <jansson.h>

enum {
    CURVE_MAX_STEPS = 12,
    CURVE_MAX_POINTS = 64,
};

/* Of |model - measured| / measured. Zeroed, it has no samples. */
struct fit_quality {
    double sum, worst;
    size_t samples;
};

struct curve_step {
    double from_bytes, latency, per_byte;
};

/* One without steps is 0 everywhere. */
struct curve {
    size_t count;
    struct curve_step steps[CURVE_MAX_STEPS];
    struct fit_quality fit;
};

struct curve_point {
    double bytes, seconds;
};

double curve_at(const struct curve *curve, double bytes);

/* The fewest steps that explain the points, by relative error. Sizes ascend, and times are above 0.
 */
struct curve curve_fit(const struct curve_point *points, size_t count);

json_t *curve_json(const struct curve *curve);
int curve_from_json(struct curve *curve, const json_t *object, struct error *err);

void fit_add(struct fit_quality *fit, double model, double measured);
json_t *fit_json(struct fit_quality fit);
struct fit_quality fit_from_json(const json_t *object);

static inline double fit_mean(struct fit_quality fit)
{
    return fit.samples ? fit.sum / (double)fit.samples : 0;
}

/* A number rounded to the digits that a measurement has. */
json_t *json_measured(double value);

#endif
