/* Sets a slow phase of I/O against the health of its worst node. */
#include "analysis/io/slow.h"
#include "base/buffer.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_PEERS = 8, /* nodes that kept their pace, for comparison */
    MOST_NAMED = 3, /* metrics in a sentence */
};

static const double least_rise = 1.5, least_correlation = 0.3;

/* A journal and read-modify-write multiply a job's own bytes, but not by this much. */
static const double most_amplification = 4, least_foreign_bytes = 32e6;

struct observation {
    const struct health_sample *sample;
    double slow;  /* the share of it that lies in the phase */
    bool with_io; /* the job was doing I/O there */
};

typedef VEC(struct observation) observations;

const char *evidence_strength_name(enum evidence_strength strength)
{
    static const char *const names[] = {"weak", "moderate", "strong"};
    return names[strength];
}

static bool has_node(const struct io_slow_phase *phase, uint32_t id)
{
    VEC_FOR (node, &phase->nodes)
        if (*node == id)
            return true;
    return false;
}

static bool in_slow_phase(const struct io_slow *all, const struct health_sample *sample,
                          uint32_t id)
{
    VEC_FOR (phase, &all->phases)
        if (health_overlap(sample, phase->from, phase->to) > 0 && has_node(phase, id))
            return true;
    return false;
}

static struct io_pace_bin job_io(const struct io_pace *pace, uint32_t node, double from, double to)
{
    struct io_pace_bin sum = {0};
    const struct io_pace_bin *bins = io_pace_of(pace, node);
    for (uint32_t bin = time_axis_bin(&pace->axis, from); bin <= time_axis_bin(&pace->axis, to);
         bin++) {
        sum.actual += bins[bin].actual;
        sum.bytes_written += bins[bin].bytes_written;
    }
    return sum;
}

/* The worst node's samples throughout, and other nodes' during the phase. */
static observations observe(const struct io_slow_phase *phase, const struct io_slow *all,
                            const struct profile *profile, const struct io_pace *pace)
{
    observations seen = {0};
    size_t peers = 0;
    for (uint32_t node = 0; node < profile->nodes.count; node++) {
        const struct node_health *health = profile_health(profile, node);
        bool worst = node == phase->nodes.items[0];
        if (!health || (!worst && (peers == MOST_PEERS || has_node(phase, node))))
            continue;
        peers += !worst;
        VEC_FOR (sample, &health->samples) {
            double length = sample->to - sample->from;
            double inside = health_overlap(sample, phase->from, phase->to) / length;
            if (worst && inside > 0)
                VEC_PUSH(&seen, (struct observation){sample, inside, true});
            else if ((worst || inside > 0) && !in_slow_phase(all, sample, node))
                VEC_PUSH(&seen,
                         (struct observation){
                             sample, 0, job_io(pace, node, sample->from, sample->to).actual > 0});
        }
    }
    return seen;
}

/* The job's own I/O moves every metric, so I/O at normal speed is the fair thing to compare with.
 * Returns whether there was enough of it. */
static bool prefer_normal_io(observations *seen)
{
    size_t normal = 0, kept = 0;
    VEC_FOR (observation, seen)
        normal += observation->with_io && observation->slow == 0;
    if (normal < 2)
        return false;
    VEC_FOR (observation, seen)
        if (observation->with_io)
            seen->items[kept++] = *observation;
    seen->count = kept;
    return true;
}

static enum evidence_strength strength_of(const struct io_evidence *evidence)
{
    uint32_t during = evidence->samples_during, otherwise = evidence->samples_otherwise;
    double r = evidence->correlation;
    double t = r * sqrt((during + otherwise - 2.0) / fmax(1e-9, 1 - r * r));
    if (during >= 3 && otherwise >= 3 && r >= 0.7 && t >= 5)
        return EVIDENCE_STRONG;
    return during >= 2 && otherwise >= 2 && r >= 0.5 && t >= 3 ? EVIDENCE_MODERATE : EVIDENCE_WEAK;
}

/* Samples count by their length, since one of a few milliseconds is mostly noise. */
static bool weigh_metric(const observations *seen, struct io_evidence *evidence)
{
    double w = 0, x = 0, y = 0, xx = 0, yy = 0, xy = 0, calm_w = 0, calm_y = 0;
    VEC_FOR (observation, seen) {
        double value = observation->sample->values[evidence->metric], slow = observation->slow;
        double weight = observation->sample->to - observation->sample->from;
        if (isnan(value))
            continue;
        w += weight;
        x += weight * slow;
        y += weight * value;
        xx += weight * slow * slow;
        yy += weight * value * value;
        xy += weight * slow * value;
        calm_w += slow > 0 ? 0 : weight;
        calm_y += slow > 0 ? 0 : weight * value;
        evidence->samples_during += slow > 0;
        evidence->samples_otherwise += slow == 0;
    }
    double variances = (w * xx - x * x) * (w * yy - y * y);
    if (!(x > 0 && calm_w > 0 && variances > 0))
        return false;
    evidence->during = xy / x;
    evidence->otherwise = calm_y / calm_w;
    evidence->correlation = fmin(1, (w * xy - x * y) / sqrt(variances));
    evidence->strength = strength_of(evidence);
    return evidence->correlation >= least_correlation &&
           evidence->during >= least_rise * evidence->otherwise &&
           evidence->during - evidence->otherwise >= health_metrics[evidence->metric].noticeable;
}

static int strongest_first(const void *left, const void *right)
{
    const struct io_evidence *a = left, *b = right;
    int order = COMPARE(b->strength, a->strength);
    if (!order)
        order = COMPARE(b->correlation, a->correlation);
    return order ? order : COMPARE(a->metric, b->metric);
}

/* Over the whole samples that the phase touches. Pages that were dirty before may be the job's. */
static void count_writers(struct io_slow_phase *phase, const struct node_health *health,
                          const struct io_pace *pace)
{
    uint32_t node = phase->nodes.items[0];
    double from = INFINITY, to = -INFINITY, dirty = 0;
    VEC_FOR (sample, &health->samples) {
        const float *values = sample->values;
        if (sample->to <= phase->from)
            dirty = fmax(0, values[HEALTH_DIRTY] + values[HEALTH_WRITEBACK]);
        if (health_overlap(sample, phase->from, phase->to) <= 0)
            continue;
        from = fmin(from, sample->from);
        to = sample->to;
        double rate = fmaxf(values[HEALTH_DISK_WRITTEN],
                            fmaxf(values[HEALTH_NFS_WRITTEN], values[HEALTH_LUSTRE_WRITTEN]));
        if (!isnan(rate))
            phase->node_bytes = fmax(0, phase->node_bytes) + rate * (sample->to - sample->from);
    }
    if (isnan(phase->node_bytes))
        return;
    phase->job_bytes = job_io(pace, node, from, to).bytes_written;
    double own = phase->job_bytes + fmin(dirty, job_io(pace, node, 0, from).bytes_written);
    phase->other_writer = phase->node_bytes > most_amplification * own + least_foreign_bytes;
}

void io_slow_weigh(struct io_slow_phase *phase, const struct io_slow *all,
                   const struct profile *profile, const struct io_pace *pace)
{
    const struct node_health *health = profile_health(profile, phase->nodes.items[0]);
    phase->job_bytes = job_io(pace, phase->nodes.items[0], phase->from, phase->to).bytes_written;
    phase->node_bytes = NAN;
    phase->has_health = health != NULL;
    if (!health)
        return;
    count_writers(phase, health, pace);
    observations seen = observe(phase, all, profile, pace);
    bool fair = prefer_normal_io(&seen);
    for (enum health_metric metric = 0; metric < HEALTH_METRICS; metric++) {
        struct io_evidence evidence = {metric};
        if (!weigh_metric(&seen, &evidence))
            continue;
        if (!fair)
            evidence.strength = EVIDENCE_WEAK;
        VEC_PUSH(&phase->evidence, evidence);
    }
    free(seen.items);
    vec_sort(phase->evidence.items, phase->evidence.count, sizeof(struct io_evidence),
             strongest_first);
}

char *io_slow_describe_evidence(const struct profile *profile, const struct io_slow_phase *phase)
{
    const char *host = profile->nodes.items[phase->nodes.items[0]].host;
    if (!phase->has_health)
        return xformat("The health of %s was not measured.", host);
    struct buffer text = {0};
    if (!phase->evidence.count)
        buffer_printf(&text,
                      "No health metric of %s was seen to move with it: the cause may lie in the "
                      "file system's servers, or there were too few samples",
                      host);
    else
        buffer_printf(&text, "On %s, these moved with it: ", host);
    for (size_t i = 0; i < phase->evidence.count && i < MOST_NAMED; i++) {
        const struct io_evidence *evidence = &phase->evidence.items[i];
        buffer_printf(&text, "%s%s, %s against %s (%s evidence: r = %.2f over %u samples)",
                      i ? "; " : "", health_metrics[evidence->metric].title,
                      health_quantity(evidence->metric, evidence->during).text,
                      health_quantity(evidence->metric, evidence->otherwise).text,
                      evidence_strength_name(evidence->strength), evidence->correlation,
                      evidence->samples_during + evidence->samples_otherwise);
    }
    buffer_printf(&text, ".");
    if (phase->other_writer)
        buffer_printf(&text,
                      " The node wrote %s meanwhile, and this job only %s: there is probably a "
                      "competing writer.",
                      units_bytes(phase->node_bytes).text, units_bytes(phase->job_bytes).text);
    return buffer_take(&text);
}
