/* Compares two runs' I/O, and says where a slower run waited for it. */
#include "analysis/diff/diff.h"
#include "analysis/io/slow.h"
#include "base/buffer.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_NAMED = 3 /* metrics in the explanation */
};

/* I/O explains a change that it is at least this much of, unless that is within the noise. */
static const double least_part = 0.25, least_change = 0.05, least_seconds = 0.01;

static const double least_rise = 1.5;

static void put_of_layer(struct diff_table *table, const struct io_group *group, const char *what,
                         enum diff_unit unit, double value)
{
    if (value == 0)
        return;
    char *name = xformat("%s %s", io_layer_title(group->layer), what);
    diff_put(table, name, unit, value);
    free(name);
}

static bool collect(struct analysis_context *run, struct diff_table *table)
{
    const struct io_totals *totals = analysis_get(run, &io_totals_analysis);
    if (!totals)
        return false;
    const struct io_slow *slow = analysis_get(run, &io_slow_analysis);
    double ranks = run->profile->measured_ranks;
    diff_put(table, "Time in I/O", DIFF_SECONDS, totals->seconds.mean);
    diff_put(table, "Time in I/O, slowest rank", DIFF_SECONDS, totals->seconds.max);
    diff_put(table, "Lost in slow phases", DIFF_SECONDS, slow->lost_seconds);
    VEC_FOR (group, &totals->layers) {
        const struct io_sum *ops = group->counts.ops;
        put_of_layer(table, group, "reading", DIFF_SECONDS, seconds_of(ops[IO_READ].ns) / ranks);
        put_of_layer(table, group, "writing", DIFF_SECONDS, seconds_of(ops[IO_WRITE].ns) / ranks);
        put_of_layer(table, group, "flushing", DIFF_SECONDS, seconds_of(ops[IO_FLUSH].ns) / ranks);
        put_of_layer(table, group, "metadata", DIFF_SECONDS,
                     seconds_of(io_metadata(ops).ns) / ranks);
        put_of_layer(table, group, "bytes read", DIFF_BYTES, (double)ops[IO_READ].bytes);
        put_of_layer(table, group, "bytes written", DIFF_BYTES, (double)ops[IO_WRITE].bytes);
        put_of_layer(table, group, "requests", DIFF_COUNT, (double)io_data(ops).count);
    }
    return true;
}

/* What the explanation needs of one run. */
struct side {
    double longest_seconds; /* of a rank in I/O */
    struct io_sum data;     /* by the program's own calls */
    char *slow_phase;       /* sentences on the costliest, or NULL */

    /* The runs may have had different nodes, so each one's slowest stands for it. */
    char *host;
    double node_seconds;
    bool has_health;
    double health[HEALTH_METRICS]; /* means */
};

static void note_slowest_node(const struct profile *profile, const struct io_totals *totals,
                              struct side *side)
{
    uint32_t slowest = 0;
    for (uint32_t node = 0; node < profile->nodes.count; node++) {
        double seconds = io_node_seconds(totals, &profile->nodes.items[node]);
        slowest = seconds > side->node_seconds ? node : slowest;
        side->node_seconds = fmax(side->node_seconds, seconds);
    }
    const struct node_health *health = profile_health(profile, slowest);
    side->host = xstrdup(profile->nodes.items[slowest].host);
    side->has_health = health != NULL;
    for (enum health_metric metric = 0; metric < HEALTH_METRICS; metric++)
        side->health[metric] = health_mean(health, metric, -INFINITY, INFINITY);
}

static char *describe_slow_phase(struct analysis_context *run)
{
    const struct io_slow *slow = analysis_get(run, &io_slow_analysis);
    if (!slow->phases.count)
        return NULL;
    char *what = io_slow_describe(run->profile, slow->phases.items);
    char *evidence = io_slow_describe_evidence(run->profile, slow->phases.items);
    char *text = xformat("%s %s", what, evidence);
    free(what);
    free(evidence);
    return text;
}

static void *note(struct analysis_context *run)
{
    const struct io_totals *totals = analysis_get(run, &io_totals_analysis);
    struct side *side = xcalloc(1, sizeof *side);
    side->longest_seconds = totals->seconds.max;
    VEC_FOR (use, &totals->io->uses)
        io_sum_add(&side->data, io_data(use->own));
    side->slow_phase = describe_slow_phase(run);
    note_slowest_node(run->profile, totals, side);
    return side;
}

static void forget(void *kept)
{
    struct side *side = kept;
    free(side->slow_phase);
    free(side->host);
    free(side);
}

static bool about_equal(uint64_t a, uint64_t b)
{
    return fabs((double)a - (double)b) <= least_change * fmax((double)a, (double)b);
}

static void tell_work(struct buffer *text, const struct side *slow, const struct side *fast)
{
    if (about_equal(slow->data.bytes, fast->data.bytes) &&
        about_equal(slow->data.count, fast->data.count))
        buffer_printf(text, ", for the same amount of I/O.");
    else
        buffer_printf(
            text, ", for %s in %s requests against %s in %s.",
            units_bytes((double)slow->data.bytes).text, units_count((double)slow->data.count).text,
            units_bytes((double)fast->data.bytes).text, units_count((double)fast->data.count).text);
}

static void tell_health(struct buffer *text, const double *high, const double *low)
{
    double rises[HEALTH_METRICS];
    for (enum health_metric metric = 0; metric < HEALTH_METRICS; metric++) {
        double noticeable = health_metrics[metric].noticeable;
        bool rose =
            high[metric] >= least_rise * low[metric] && high[metric] - low[metric] >= noticeable;
        rises[metric] = rose ? high[metric] / (low[metric] + noticeable) : 0;
    }
    int named = 0;
    for (; named < MOST_NAMED; named++) {
        enum health_metric most = 0;
        for (enum health_metric metric = 0; metric < HEALTH_METRICS; metric++)
            most = rises[metric] > rises[most] ? metric : most;
        if (rises[most] == 0)
            break;
        rises[most] = 0;
        buffer_printf(
            text, "%s %s (%s against %s)",
            named ? "," : " Higher there than in the fast run:", health_metrics[most].title,
            health_quantity(most, high[most]).text, health_quantity(most, low[most]).text);
    }
    buffer_printf(text, "%s",
                  named ? "." : " No mean of its health was higher than in the fast run.");
}

static char *explain(const struct diff *diff, const void *slower, const void *faster)
{
    const struct side *slow = slower, *fast = faster;
    double change = fabs(diff->elapsed.change);
    double shorter = fmin(diff->elapsed.values[DIFF_BEFORE], diff->elapsed.values[DIFF_AFTER]);
    double extra = slow->longest_seconds - fast->longest_seconds;
    if (!(extra >= least_part * change && extra >= least_seconds &&
          change >= least_change * shorter))
        return NULL;

    struct buffer text = {0};
    buffer_printf(&text, "The slower run waited longer for I/O: up to %s a rank against %s",
                  units_seconds(slow->longest_seconds).text,
                  units_seconds(fast->longest_seconds).text);
    tell_work(&text, slow, fast);
    buffer_printf(&text, " Its slowest node was %s, with %s a rank.", slow->host,
                  units_seconds(slow->node_seconds).text);
    if (slow->has_health && fast->has_health)
        tell_health(&text, slow->health, fast->health);
    if (slow->slow_phase)
        buffer_printf(&text, " Within that run: %s", slow->slow_phase);
    return buffer_take(&text);
}

const struct diff_part diff_part_io = {
    .name = "io",
    .title = "File I/O",
    .order = 600,
    .collect = collect,
    .note = note,
    .explain = explain,
    .forget = forget,
};
