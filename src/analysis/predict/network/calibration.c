/* Fits the network benchmark's timings. */
#include "analysis/predict/network/calibration.h"

#include "analysis/predict/network/collectives.h"
#include "base/json_out.h"
#include "base/limits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of an exchange: the least that one more message is taken to add, where noise says it adds none.
 */
static const double LEAST_FURTHER = 1e-3;

/* Of its bytes' time at the best rate that was measured: the least that a message adds. */
static const double LEAST_OF_BEST_RATE = 0.9;

struct sample {
    const char *test, *link;
    int ranks, messages, bytes;
    double seconds;
    double cpu_wait; /* below 0 if not measured */
};

typedef VEC(struct sample) sample_list;

struct points {
    size_t count;
    struct curve_point items[CURVE_MAX_POINTS];
};

static bool is(const struct sample *sample, const char *test, const char *link)
{
    return strcmp(sample->test, test) == 0 && strcmp(sample->link, link) == 0;
}

static void add_point(struct points *points, double bytes, double seconds)
{
    if (points->count < CURVE_MAX_POINTS &&
        (!points->count || points->items[points->count - 1].bytes < bytes))
        points->items[points->count++] = (struct curve_point){bytes, seconds};
}

static struct curve fit_single(const sample_list *samples, const char *test, const char *link)
{
    struct points points = {0};
    VEC_FOR (sample, samples)
        if (is(sample, test, link) && sample->messages == 1)
            add_point(&points, sample->bytes, sample->seconds);
    return curve_fit(points.items, points.count);
}

/* Seconds a byte, by the quickest exchange of messages of at least `bytes`. */
static double least_per_byte(const sample_list *samples, const char *link, double bytes)
{
    double least = INFINITY;
    VEC_FOR (sample, samples)
        if ((is(sample, "exchange", link) || is(sample, "one_way", link)) && sample->bytes >= bytes)
            least = fmin(least, sample->seconds / sample->messages / sample->bytes);
    return LEAST_OF_BEST_RATE * least;
}

/* At each size, the slope from one message to the most that were timed. It is a difference of two
 * noisy times, so it is kept from claiming a rate that nothing showed. */
static struct curve fit_further(const sample_list *samples, const char *link)
{
    struct points points = {0};
    double least = 0;
    VEC_FOR (one, samples) {
        if (!is(one, "exchange", link) || one->messages != 1 || points.count == CURVE_MAX_POINTS)
            continue;
        const struct sample *most = one;
        VEC_FOR (other, samples)
            if (other->bytes == one->bytes && other->messages > most->messages &&
                is(other, "exchange", link))
                most = other;
        if (most == one)
            continue;
        least = least_per_byte(samples, link, one->bytes);
        add_point(&points, one->bytes,
                  fmax((most->seconds - one->seconds) / (most->messages - 1), least * one->bytes));
    }
    struct curve curve = curve_fit(points.items, points.count);
    if (curve.count) {
        struct curve_step *last = &curve.steps[curve.count - 1];
        double steeper = fmax(least - last->per_byte, 0);
        last->per_byte += steeper;
        last->latency = fmax(last->latency - steeper * points.items[points.count - 1].bytes, 0);
    }
    return curve;
}

/* The mean over a test's timings, for the worst test; NaN if it was not measured. */
static double cpu_wait_of(const sample_list *samples, const char *link)
{
    static const char *const tests[] = {"one_way", "exchange", "crowd"};
    double worst = NAN;
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
        double sum = 0, count = 0;
        VEC_FOR (sample, samples) {
            if (is(sample, tests[i], link) && sample->cpu_wait >= 0) {
                sum += fmin(sample->cpu_wait, 1);
                count++;
            }
        }
        worst = count ? fmax(worst, sum / count) : worst;
    }
    return worst;
}

static int32_t senders_in(const struct sample *sample, enum side side)
{
    return side == ON_NODE ? sample->ranks : sample->ranks / 2;
}

static struct curve fit_shared(const sample_list *samples, struct network *network, enum side side)
{
    struct points points = {0};
    VEC_FOR (sample, samples) {
        if (!is(sample, "crowd", side_keys[side]))
            continue;
        int32_t senders = network->links[side].senders = senders_in(sample, side);
        double start = network_cost(network, side, sample->bytes, senders).start;
        add_point(&points, sample->bytes,
                  fmax(sample->seconds - start, LEAST_FURTHER * sample->seconds) /
                      ((double)senders * sample->messages));
    }
    return curve_fit(points.items, points.count);
}

/* NULL if the link was not timed. */
static json_t *fit_link(const sample_list *samples, enum side side)
{
    const char *name = side_keys[side];
    struct network network = {0};
    struct network_link *link = &network.links[side];
    link->senders = side == ON_NODE ? 2 : 1;
    link->curves[CURVE_ONE_WAY] = fit_single(samples, "one_way", name);
    if (!link->curves[CURVE_ONE_WAY].count)
        return NULL;
    link->curves[CURVE_EXCHANGE] = fit_single(samples, "exchange", name);
    link->curves[CURVE_FURTHER] = fit_further(samples, name);
    link->curves[CURVE_SHARED] = fit_shared(samples, &network, side);
    VEC_FOR (sample, samples) {
        int32_t senders = senders_in(sample, side);
        if (is(sample, "exchange", name) || is(sample, "crowd", name))
            fit_add(&link->halo,
                    cost_seconds(network_cost(&network, side, sample->bytes, senders),
                                 sample->messages, senders),
                    sample->seconds);
    }

    json_t *object = json_object();
    json_put_integer(object, "senders", link->senders);
    for (enum link_curve i = 0; i < LINK_CURVES; i++)
        json_object_set_new(object, link_curve_key(side, i),
                            link->curves[i].count ? curve_json(&link->curves[i]) : json_null());
    json_object_set_new(object, "halo_fit", fit_json(link->halo));
    json_object_set_new(object, "cpu_wait", json_measured(cpu_wait_of(samples, name)));
    return object;
}

static void put_collective(json_t *calls, enum collective_kind kind, const sample_list *samples,
                           const struct network *network, double per_node)
{
    struct fit_quality fit = {0};
    json_t *sizes = json_array();
    VEC_FOR (sample, samples) {
        if (!is(sample, collective_name(kind), ""))
            continue;
        const struct algorithm *algorithm = NULL;
        struct group_shape group = {sample->ranks, fmin(per_node, sample->ranks), per_node};
        double model = collective_seconds(network, kind, sample->bytes, group, &algorithm);
        fit_add(&fit, model, sample->seconds);
        json_array_append_new(sizes, json_pack("{s:i, s:o, s:s, s:o}", "bytes", sample->bytes,
                                               "seconds", json_measured(sample->seconds),
                                               "algorithm", algorithm_name(algorithm),
                                               "model_seconds", json_measured(model)));
    }
    if (fit.samples)
        json_object_set_new(calls, collective_name(kind),
                            json_pack("{s:O, s:o}", "sizes", sizes, "fit", fit_json(fit)));
    json_decref(sizes);
}

static int read_samples(sample_list *samples, const json_t *rows, struct error *err)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        struct sample sample = {.cpu_wait = -1};
        if (json_unpack(json_array_get(rows, i), "{s:s, s:s, s:i, s:i, s:i, s:F, s?F}", "test",
                        &sample.test, "link", &sample.link, "ranks", &sample.ranks, "messages",
                        &sample.messages, "bytes", &sample.bytes, "seconds", &sample.seconds,
                        "cpu_wait", &sample.cpu_wait) != 0 ||
            sample.ranks < 2 || sample.messages < 1 || sample.bytes < 1 ||
            !(sample.seconds > 1e-12 && sample.seconds < 1e6))
            return error_set(err, "sample %zu is not as the network benchmark writes them", i + 1);
        VEC_PUSH(samples, sample);
    }
    return 0;
}

/* The collectives and the job's size are always those of the calibration between nodes, if any. */
static int fit_all(json_t *object, const sample_list *samples, const json_t *earlier, int per_node,
                   struct error *err)
{
    static const char *const of_job[] = {"ranks", "nodes", "ranks_per_node", "collectives"};
    bool kept = false;
    for (enum side side = 0; side < SIDES; side++) {
        json_t *link = fit_link(samples, side);
        kept |= side == OFF_NODE && !link && json_is_object(json_object_get(earlier, "off_node"));
        if (!link)
            link = json_incref(json_object_get(earlier, side_keys[side]));
        json_object_set_new(object, side_keys[side], link ? link : json_null());
    }
    struct network network;
    int result = network_from_json(&network, object, err);
    json_t *calls = json_put_object(object, "collectives");
    for (enum collective_kind kind = 0; result == 0 && kind < COLLECTIVE_KINDS; kind++)
        put_collective(calls, kind, samples, &network, per_node);
    for (size_t i = 0; kept && i < sizeof of_job / sizeof *of_job; i++)
        if (json_object_set(object, of_job[i], json_object_get(earlier, of_job[i])) != 0)
            json_object_del(object, of_job[i]);
    network_clear(&network);
    return result;
}

json_t *calibration_fit(const json_t *timings, const json_t *earlier, struct error *err)
{
    static const char *const copied[] = {"library", "ranks", "nodes", "ranks_per_node"};
    const json_t *rows = json_object_get(timings, "samples");
    json_int_t per_node = json_integer_value(json_object_get(timings, "ranks_per_node"));
    if (!json_array_size(rows) || per_node < 1 || per_node > LIMIT_RANKS) {
        error_set(err, "these are not the network benchmark's timings");
        return NULL;
    }
    sample_list samples = {0};
    json_t *object = json_object();
    for (size_t i = 0; i < sizeof copied / sizeof *copied; i++)
        json_object_set(object, copied[i], json_object_get(timings, copied[i]));
    if (read_samples(&samples, rows, err) != 0 ||
        fit_all(object, &samples, earlier, (int)per_node, err) != 0) {
        json_decref(object);
        object = NULL;
    }
    free(samples.items);
    return object;
}
