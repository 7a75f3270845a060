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

struct side {
    struct analysis_context *run;
    const struct io_totals *totals;
    struct io_sum data; /* by the program's own calls */
};

static struct side side_of(struct analysis_context *run)
{
    struct side side = {run, analysis_get(run, &io_totals_analysis)};
    VEC_FOR (use, &profile_io(run->profile)->uses)
        io_sum_add(&side.data, io_data(use->own));
    return side;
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

static uint32_t slowest_node(const struct side *side)
{
    const struct profile *profile = side->run->profile;
    uint32_t slowest = 0;
    double most = 0;
    for (uint32_t node = 0; node < profile->nodes.count; node++) {
        double seconds = io_node_seconds(side->totals, &profile->nodes.items[node]);
        slowest = seconds > most ? node : slowest;
        most = fmax(most, seconds);
    }
    return slowest;
}

/* The runs may have had different nodes, so each one's slowest stands for it. */
static void tell_health(struct buffer *text, const struct side *slow, const struct side *fast)
{
    const struct node_health *bad = profile_health(slow->run->profile, slowest_node(slow));
    const struct node_health *good = profile_health(fast->run->profile, slowest_node(fast));
    if (!bad || !good)
        return;
    double high[HEALTH_METRICS], low[HEALTH_METRICS], rises[HEALTH_METRICS];
    for (enum health_metric metric = 0; metric < HEALTH_METRICS; metric++) {
        high[metric] = health_mean(bad, metric, -INFINITY, INFINITY);
        low[metric] = health_mean(good, metric, -INFINITY, INFINITY);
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

static void tell_slow_phase(struct buffer *text, const struct side *slow)
{
    const struct io_slow *phases = analysis_get(slow->run, &io_slow_analysis);
    if (!phases->phases.count)
        return;
    char *what = io_slow_describe(slow->run->profile, phases->phases.items);
    char *evidence = io_slow_describe_evidence(slow->run->profile, phases->phases.items);
    buffer_printf(text, " Within that run: %s %s", what, evidence);
    free(what);
    free(evidence);
}

static char *explain(const struct diff *diff)
{
    bool grew = diff->elapsed.change > 0;
    struct side slow = side_of(diff->runs[grew ? DIFF_AFTER : DIFF_BEFORE]);
    struct side fast = side_of(diff->runs[grew ? DIFF_BEFORE : DIFF_AFTER]);
    if (!slow.totals || !fast.totals)
        return NULL;
    double change = fabs(diff->elapsed.change);
    double extra = slow.totals->seconds.max - fast.totals->seconds.max;
    if (!(extra >= least_part * change && extra >= least_seconds &&
          change >= least_change * fast.run->profile->elapsed))
        return NULL;

    struct buffer text = {0};
    buffer_printf(&text, "The slower run waited longer for I/O: up to %s a rank against %s",
                  units_seconds(slow.totals->seconds.max).text,
                  units_seconds(fast.totals->seconds.max).text);
    tell_work(&text, &slow, &fast);
    const struct profile_node *node = &slow.run->profile->nodes.items[slowest_node(&slow)];
    buffer_printf(&text, " Its slowest node was %s, with %s a rank.", node->host,
                  units_seconds(io_node_seconds(slow.totals, node)).text);
    tell_health(&text, &slow, &fast);
    tell_slow_phase(&text, &slow);
    return buffer_take(&text);
}

const struct diff_part diff_part_io = {
    .name = "io",
    .title = "File I/O",
    .order = 600,
    .collect = collect,
    .explain = explain,
};
