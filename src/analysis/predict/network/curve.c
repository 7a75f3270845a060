/* Fits, reads and writes curves of time against size. */
#include "analysis/predict/network/curve.h"

#include "base/json_out.h"

#include <math.h>
#include <stdlib.h>

/* A further step must lower the sum of squared relative errors by this much, and by this share. */
static const double LEAST_GAIN = 0.003, LEAST_SHARE = 0.15;

static const double MOST_SECONDS = 1e6;

double curve_at(const struct curve *curve, double bytes)
{
    if (!curve->count)
        return 0;
    const struct curve_step *step = &curve->steps[curve->count - 1];
    while (step > curve->steps && step->from_bytes > bytes)
        step--;
    return step->latency + step->per_byte * bytes;
}

/* Least squares with neither coefficient below 0. Returns the sum of squared relative errors. */
static double fit_line(const struct curve_point *points, size_t count, struct curve_step *step)
{
    double uu = 0, uv = 0, vv = 0, u1 = 0, v1 = 0;
    for (size_t i = 0; i < count; i++) {
        double u = 1 / points[i].seconds, v = points[i].bytes / points[i].seconds;
        uu += u * u;
        uv += u * v;
        vv += v * v;
        u1 += u;
        v1 += v;
    }
    double determinant = uu * vv - uv * uv;
    *step = (struct curve_step){points->bytes, (u1 * vv - v1 * uv) / determinant,
                                (v1 * uu - u1 * uv) / determinant};
    if (count < 2 || !(step->per_byte >= 0))
        *step = (struct curve_step){points->bytes, u1 / uu, 0};
    else if (step->latency < 0)
        *step = (struct curve_step){points->bytes, 0, v1 / vv};
    return (double)count - step->latency * u1 - step->per_byte * v1;
}

/* cost[s][n] is the least for the first n points in s steps, of which the last starts at `start`.
 */
struct splits {
    double cost[CURVE_MAX_STEPS + 1][CURVE_MAX_POINTS + 1];
    size_t start[CURVE_MAX_STEPS + 1][CURVE_MAX_POINTS + 1];
};

/* Later steps have two points or more, and the last three, since larger messages follow its line.
 */
static void find_splits(const struct curve_point *points, size_t count, struct splits *splits)
{
    struct curve_step unused;
    for (size_t end = 1; end <= count; end++) {
        splits->cost[1][end] = fit_line(points, end, &unused);
        for (size_t steps = 2; steps <= CURVE_MAX_STEPS; steps++)
            splits->cost[steps][end] = INFINITY;
        for (size_t start = 2; start + (end == count ? 3 : 2) <= end; start++) {
            double last = fit_line(points + start, end - start, &unused);
            for (size_t steps = 2; steps <= CURVE_MAX_STEPS; steps++) {
                if (splits->cost[steps - 1][start] + last < splits->cost[steps][end]) {
                    splits->cost[steps][end] = splits->cost[steps - 1][start] + last;
                    splits->start[steps][end] = start;
                }
            }
        }
    }
}

struct curve curve_fit(const struct curve_point *points, size_t count)
{
    struct curve curve = {.count = count > 0};
    struct splits splits = {0};
    find_splits(points, count, &splits);
    for (size_t steps = 2; count && steps <= CURVE_MAX_STEPS; steps++) {
        double more = (double)(steps - curve.count), cost = splits.cost[curve.count][count];
        if (splits.cost[steps][count] < cost * pow(1 - LEAST_SHARE, more) - LEAST_GAIN * more)
            curve.count = steps;
    }
    for (size_t step = curve.count, end = count; step > 0; end = splits.start[step--][end]) {
        size_t start = splits.start[step][end];
        fit_line(points + start, end - start, &curve.steps[step - 1]);
    }
    curve.steps[0].from_bytes = 0;
    for (size_t i = 0; i < count; i++)
        fit_add(&curve.fit, curve_at(&curve, points[i].bytes), points[i].seconds);
    return curve;
}

void fit_add(struct fit_quality *fit, double model, double measured)
{
    double error = fabs(model - measured) / measured;
    fit->sum += error;
    fit->worst = fmax(fit->worst, error);
    fit->samples++;
}

json_t *json_measured(double value)
{
    char text[32];
    snprintf(text, sizeof text, "%.5g", value);
    return json_out_number(strtod(text, NULL));
}

json_t *fit_json(struct fit_quality fit)
{
    return json_pack("{s:o, s:o, s:I}", "mean_error", json_measured(fit_mean(fit)), "max_error",
                     json_measured(fit.worst), "samples", (json_int_t)fit.samples);
}

struct fit_quality fit_from_json(const json_t *object)
{
    double samples = fmin(fmax(json_number_value(json_object_get(object, "samples")), 0), 1e6);
    double mean = fmin(fmax(json_number_value(json_object_get(object, "mean_error")), 0), 1e6);
    return (struct fit_quality){mean * floor(samples),
                                json_number_value(json_object_get(object, "max_error")),
                                (size_t)samples};
}

json_t *curve_json(const struct curve *curve)
{
    json_t *object = json_object(), *steps = json_put_array(object, "steps");
    for (const struct curve_step *step = curve->steps; step < curve->steps + curve->count; step++) {
        json_t *row = json_push_object(steps);
        json_put_count(row, "from_bytes", (uint64_t)step->from_bytes);
        json_object_set_new(row, "latency_seconds", json_measured(step->latency));
        json_object_set_new(row, "bytes_per_second", json_measured(1 / step->per_byte));
    }
    json_object_set_new(object, "fit", fit_json(curve->fit));
    return object;
}

static int read_step(struct curve_step *step, const json_t *row, struct error *err)
{
    const json_t *from = json_object_get(row, "from_bytes");
    const json_t *latency = json_object_get(row, "latency_seconds");
    const json_t *rate = json_object_get(row, "bytes_per_second");
    *step = (struct curve_step){json_number_value(from), json_number_value(latency),
                                json_is_null(rate) ? 0 : 1 / json_number_value(rate)};
    if (!json_is_number(from) || step->from_bytes < 0)
        return error_set(err, "from_bytes must be a number, 0 or more");
    if (!json_is_number(latency) || step->latency < 0 || step->latency > MOST_SECONDS)
        return error_set(err, "latency_seconds must be a number from 0 to %g", MOST_SECONDS);
    if (!(step->per_byte >= 0 && step->per_byte <= 1))
        return error_set(err, "bytes_per_second must be a number, 1 or more, or null for no limit");
    return 0;
}

int curve_from_json(struct curve *curve, const json_t *object, struct error *err)
{
    const json_t *steps = json_object_get(object, "steps");
    *curve = (struct curve){.count = json_array_size(steps),
                            .fit = fit_from_json(json_object_get(object, "fit"))};
    if (!curve->count || curve->count > CURVE_MAX_STEPS)
        return error_set(err, "steps must be a list of 1 to %d", CURVE_MAX_STEPS);
    for (size_t i = 0; i < curve->count; i++) {
        if (read_step(&curve->steps[i], json_array_get(steps, i), err) != 0)
            return error_prefix(err, "step %zu", i + 1);
        if (i && curve->steps[i].from_bytes <= curve->steps[i - 1].from_bytes)
            return error_set(err, "step %zu: from_bytes must be above that of the step before",
                             i + 1);
    }
    return 0;
}
