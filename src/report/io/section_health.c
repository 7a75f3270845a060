/* The health of the step's nodes, other people's processes included. */
#include "base/measured.h"
#include "base/memory.h"
#include "profile/health.h"
#include "report/io/io_report.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_NODES = 256,
    MOST_WITH_SERIES = 8,
    MOST_NODES_IN_TEXT = 8,
};

static const char *const kind_names[HEALTH_DEVICE_KINDS] = {"disk", "network", "nfs", "lustre"};

struct sampled_node {
    const char *host;
    const struct node_health *health;
    double io_seconds;
    uint32_t id;
};

typedef VEC(struct sampled_node) sampled_nodes;

static int most_io_first(const void *left, const void *right)
{
    const struct sampled_node *a = left, *b = right;
    int order = COMPARE(b->io_seconds, a->io_seconds);
    return order ? order : COMPARE(a->id, b->id);
}

/* Those of the view. The caller frees the items. */
static sampled_nodes nodes_of(struct report *report)
{
    const struct profile *profile = report->profile;
    const struct io_totals *totals = analysis_get(report->analysis, &io_totals_analysis);
    sampled_nodes nodes = {0};
    for (uint32_t id = 0; id < profile->nodes.count; id++) {
        const struct profile_node *node = &profile->nodes.items[id];
        if (profile_health(profile, id) && (report->node == INDEX_NONE || report->node == id))
            VEC_PUSH(&nodes, (struct sampled_node){node->host, profile_health(profile, id),
                                                   totals ? io_node_seconds(totals, node) : 0, id});
    }
    vec_sort(nodes.items, nodes.count, sizeof *nodes.items, most_io_first);
    return nodes;
}

static const char *missing(struct report *report)
{
    if (!report->profile->measured_ranks)
        return report_needs_ranks(report);
    for (uint32_t node = 0; node < report->profile->nodes.count; node++)
        if (profile_health(report->profile, node))
            return NULL;
    return "no node's health was sampled";
}

static void gaps(struct report *report)
{
    sampled_nodes nodes = nodes_of(report);
    size_t lacking = 0;
    VEC_FOR (node, &nodes)
        lacking += isnan(node->health->peaks[HEALTH_IO_PRESSURE]) != 0;
    if (lacking)
        report_gap(report, "pressure stall", "the kernel of %zu node%s gives no /proc/pressure",
                   lacking, text_plural((double)lacking));
    free(nodes.items);
}

static double mean_of(const struct node_health *health, enum health_metric metric)
{
    return health_mean(health, metric, -INFINITY, INFINITY);
}

static double core_share(const struct health_core_row *core, int64_t ns)
{
    return (double)ns / ((double)core->user_ns + (double)core->system_ns + (double)core->iowait_ns +
                         (double)core->steal_ns + (double)core->idle_ns);
}

static void print_cores(const struct node_health *health, FILE *out)
{
    struct text_table *table = text_table_create("Core|User|System|iowait|Idle");
    VEC_FOR (core, &health->cores) {
        const int64_t parts[] = {core->user_ns, core->system_ns, core->iowait_ns, core->idle_ns};
        text_table_cell(table, "%u", core->core);
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            text_table_text(table, units_percent(core_share(core, parts[i])).text);
    }
    text_table_finish(table, out);
}

static void print_in_full(const struct sampled_node *node, FILE *out)
{
    char *title = xformat("Health of %s", node->host), *safe = text_safe(title);
    render_heading(out, safe, "the whole node");
    free(title);
    free(safe);
    struct text_table *table = text_table_create("<|Mean|Peak");
    for (enum health_metric metric = 0; metric < HEALTH_METRICS; metric++) {
        if (isnan(node->health->peaks[metric]))
            continue;
        text_table_text(table, health_metrics[metric].title);
        text_table_text(table, health_quantity(metric, mean_of(node->health, metric)).text);
        text_table_text(table, health_quantity(metric, node->health->peaks[metric]).text);
    }
    text_table_finish(table, out);
    print_cores(node->health, out);
}

static void print_overview(const sampled_nodes *nodes, size_t shown, FILE *out)
{
    static const enum health_metric columns[] = {
        HEALTH_CPU_BUSY, HEALTH_IOWAIT,    HEALTH_BLOCKED,     HEALTH_IO_PRESSURE,
        HEALTH_DIRTY,    HEALTH_DISK_BUSY, HEALTH_NFS_LATENCY, HEALTH_LUSTRE_LATENCY};
    render_heading(out, "Node health", "means for the whole node, other jobs included");
    struct text_table *table = text_table_create(
        "<Node|CPU|iowait|Blocked|I/O pressure|?Dirty|?Disk busy|NFS wait|Lustre wait");
    for (size_t i = 0; i < shown && i < nodes->count; i++) {
        text_table_text(table, nodes->items[i].host);
        for (size_t column = 0; column < COUNT_OF(columns); column++) {
            double mean = mean_of(nodes->items[i].health, columns[column]);
            text_table_text(table, isnan(mean) ? "" : health_quantity(columns[column], mean).text);
        }
    }
    render_rest(table, shown, nodes->count);
    text_table_finish(table, out);
}

static void print_text(struct report *report, FILE *out)
{
    sampled_nodes nodes = nodes_of(report);
    size_t shown = report_limit(report, "health.nodes", nodes.count, MOST_NODES_IN_TEXT);
    if (report->node == INDEX_NONE)
        print_overview(&nodes, shown, out);
    bool in_full = report->options.section || report->node != INDEX_NONE;
    for (size_t i = 0; in_full && i < shown && i < nodes.count; i++)
        print_in_full(&nodes.items[i], out);
    free(nodes.items);
}

static void put_parts(json_t *row, const struct node_health *health)
{
    json_t *devices = json_put_array(row, "devices");
    VEC_FOR (device, &health->devices) {
        json_t *item = json_push_object(devices);
        json_put_text(item, "kind", kind_names[device->kind]);
        json_put_text(item, "name", device->name);
        json_put_natural(item, "bytes_read", device->read_bytes);
        json_put_natural(item, "bytes_written", device->written_bytes);
        json_put_natural(item, "operations", device->operations);
        json_put_natural(item, "errors", device->errors);
        json_put_number(item, "wait_seconds", measured_value(device->wait_ns) / 1e9);
        json_put_number(item, "busy_seconds", measured_value(device->busy_ns) / 1e9);
    }
    json_put_null(row, "cores");
    json_t *cores = health->cores.count ? json_put_array(row, "cores") : NULL;
    VEC_FOR (core, &health->cores) {
        json_t *item = json_push_object(cores);
        json_put_integer(item, "core", core->core);
        json_put_number(item, "user", core_share(core, core->user_ns));
        json_put_number(item, "system", core_share(core, core->system_ns));
        json_put_number(item, "iowait", core_share(core, core->iowait_ns));
        json_put_number(item, "idle", core_share(core, core->idle_ns));
    }
}

static void put_series(json_t *series, const struct node_health *health,
                       const struct time_axis *axis)
{
    for (enum health_metric metric = 0; metric < HEALTH_METRICS; metric++) {
        if (isnan(health->peaks[metric]))
            continue;
        json_t *values = json_put_array(series, health_metrics[metric].name);
        for (uint32_t bin = 0; bin < axis->bins; bin++)
            json_array_append_new(
                values, json_out_number(health_mean(health, metric, time_axis_edge(axis, bin),
                                                    time_axis_edge(axis, bin + 1))));
    }
}

static void push_node(json_t *rows, const struct sampled_node *node, const struct time_axis *axis)
{
    json_t *row = json_push_object(rows);
    json_put_text(row, "host", node->host);
    json_put_number(row, "iowait_seconds", node->health->iowait_seconds);
    json_t *means = json_put_object(row, "mean"), *peaks = json_put_object(row, "peak");
    for (enum health_metric metric = 0; metric < HEALTH_METRICS; metric++) {
        json_put_number(means, health_metrics[metric].name, mean_of(node->health, metric));
        json_put_number(peaks, health_metrics[metric].name, node->health->peaks[metric]);
    }
    put_parts(row, node->health);
    if (axis)
        put_series(json_put_object(row, "series"), node->health, axis);
    else
        json_put_null(row, "series");
}

static void put_json(struct report *report, json_t *document)
{
    json_t *health = json_put_object(document, "health");
    struct time_axis axis = time_axis_chart(report->profile);
    json_put_axis(health, &axis);
    json_t *rows = json_put_array(health, "metrics");
    for (enum health_metric metric = 0; metric < HEALTH_METRICS; metric++) {
        json_t *row = json_push_object(rows);
        json_put_text(row, "name", health_metrics[metric].name);
        json_put_text(row, "title", health_metrics[metric].title);
        json_put_text(row, "unit", health_unit_name(health_metrics[metric].unit));
    }
    sampled_nodes nodes = nodes_of(report);
    size_t shown = report_limit(report, "health.nodes", nodes.count, MOST_NODES);
    size_t charted = report_limit(report, "health.series", nodes.count, MOST_WITH_SERIES);
    rows = json_put_array(health, "nodes");
    for (size_t i = 0; i < shown && i < nodes.count; i++)
        push_node(rows, &nodes.items[i], i < charted ? &axis : NULL);
    free(nodes.items);
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    csv_out_text(csv, "host");
    csv_out_text(csv, "from_seconds");
    csv_out_text(csv, "to_seconds");
    for (enum health_metric metric = 0; metric < HEALTH_METRICS; metric++)
        csv_out_text(csv, health_metrics[metric].name);
    csv_out_end_row(csv);
    sampled_nodes nodes = nodes_of(report);
    VEC_FOR (node, &nodes) {
        VEC_FOR (sample, &node->health->samples) {
            csv_out_text(csv, node->host);
            csv_out_number(csv, sample->from);
            csv_out_number(csv, sample->to);
            for (enum health_metric metric = 0; metric < HEALTH_METRICS; metric++)
                csv_out_number(csv, sample->values[metric]);
            csv_out_end_row(csv);
        }
    }
    free(nodes.items);
}

const struct section section_health = {
    .name = "health",
    .order = 1350,
    .missing = missing,
    .gaps = gaps,
    .text = print_text,
    .node_text = print_text,
    .json = put_json,
    .early = true,
    .csv = write_csv,
};
