/* A row for each node. */
#include "analysis/balance/balance.h"
#include "analysis/balance/sync.h"
#include "analysis/findings/describe.h"
#include "base/memory.h"
#include "report/render.h"
#include "report/sample.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_IN_JOB_VIEW = 8,
    MOST_IN_TEXT = 256,
    MOST_IN_JSON = 512,
    RANGES_IN_TEXT = 2,
    RANGES_IN_JSON = 64,
};

static const struct balance_group *group_of(struct report *report, size_t node)
{
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    return &balance->nodes.items[node];
}

/* The caller frees the result, which has `*shown` nodes. */
static size_t *choose_nodes(struct report *report, size_t most, size_t *shown)
{
    if (report->node != INDEX_NONE) {
        size_t *only = xcalloc(1, sizeof *only);
        *only = report->node;
        *shown = 1;
        return only;
    }
    size_t count = report->profile->nodes.count;
    double *computation = xcalloc(count, sizeof *computation);
    for (size_t node = 0; node < count; node++)
        computation[node] = group_of(report, node)->computation.mean;
    *shown = report_limit(report, "by_node", count, most);
    size_t *nodes = sample_positions(computation, count, *shown);
    free(computation);
    return nodes;
}

static double sum_of(const struct spread *spread)
{
    return spread->ranks ? spread->sum : NAN;
}

static void add_row(struct report *report, struct text_table *table, size_t id)
{
    const struct profile_node *node = &report->profile->nodes.items[id];
    const struct balance_group *group = group_of(report, id);
    bool mpi = profile_communicates(report->profile);
    text_table_text(table, node->host);
    render_owned(table, describe_ranks(node->ranks.items, node->ranks.count, RANGES_IN_TEXT));
    text_table_text(table, units_seconds(group->computation.mean).text);
    text_table_text(table, units_seconds(group->computation.max).text);
    text_table_text(table, mpi ? units_seconds(group->mpi.mean).text : "");
    text_table_text(table, units_seconds(sum_of(&group->cpu)).text);
    text_table_text(table, units_binary_bytes(sum_of(&group->peak_resident_bytes)).text);
    text_table_text(table, mpi ? units_bytes((double)group->traffic.on_node_bytes).text : "");
    text_table_text(table, mpi ? units_bytes((double)group->traffic.off_node_bytes).text : "");
}

static void print_text(struct report *report, FILE *out)
{
    bool asked = report->options.view == VIEW_NODES || report->options.section;
    if (!asked && report->profile->nodes.count < 2)
        return;
    size_t shown;
    size_t *nodes = choose_nodes(report, asked ? MOST_IN_TEXT : MOST_IN_JOB_VIEW, &shown);
    render_heading(out, "Nodes", "computation and MPI of one rank; the rest are sums");
    struct text_table *table =
        text_table_create("<Host|<Ranks|Compute|longest|MPI|?CPU|Memory|?On node|Off node");
    for (size_t i = 0; i < shown; i++)
        add_row(report, table, nodes[i]);
    if (shown < report->profile->nodes.count)
        text_table_note(table,
                        "%zu of %zu nodes, the extremes among them; --by node --all shows all",
                        shown, report->profile->nodes.count);
    text_table_finish(table, out);
    free(nodes);
}

static json_t *object_of(struct report *report, size_t id)
{
    static const struct spread unmeasured = {0};
    const struct sync *sync = analysis_get(report->analysis, &sync_analysis);
    const struct profile_node *node = &report->profile->nodes.items[id];
    const struct balance_group *group = group_of(report, id);
    bool mpi = profile_communicates(report->profile);
    json_t *row = json_object();
    json_put_text(row, "host", node->host);
    json_put_count(row, "rank_count", node->ranks.count);
    json_put_owned(row, "ranks",
                   describe_ranks(node->ranks.items, node->ranks.count,
                                  report->options.all ? SIZE_MAX : RANGES_IN_JSON));
    json_put_natural(row, "cpus", node->cpus);
    json_put_natural(row, "memory_bytes", node->memory_bytes);
    json_put_known(row, "kernel", node->kernel);
    json_put_spread(row, "computation_seconds", &group->computation);
    json_put_spread(row, "mpi_seconds", mpi ? &group->mpi : &unmeasured);
    json_put_spread(row, "startup_seconds", mpi ? &group->startup : &unmeasured);
    json_put_spread(row, "cpu_seconds", &group->cpu);
    json_put_spread(row, "peak_resident_bytes", &group->peak_resident_bytes);
    json_put_traffic(row, mpi ? &group->traffic : NULL);
    json_put_number(row, "clock_offset_seconds", sync->clocks.items[id].offset_seconds);
    json_put_number(row, "clock_error_seconds", sync->clocks.items[id].error_seconds);
    return row;
}

static json_t *rows_of(struct report *report)
{
    size_t shown;
    size_t *nodes = choose_nodes(report, MOST_IN_JSON, &shown);
    json_t *rows = json_array();
    for (size_t i = 0; i < shown; i++)
        json_array_append_new(rows, object_of(report, nodes[i]));
    free(nodes);
    return rows;
}

static void put_json(struct report *report, json_t *document)
{
    json_object_set_new(document, "by_node", rows_of(report));
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    render_csv(csv,
               "host rank_count ranks cpus memory_bytes computation_seconds.* mpi_seconds.* "
               "cpu_seconds.* peak_resident_bytes.* " TRAFFIC_COLUMNS
               " clock_offset_seconds clock_error_seconds",
               rows_of(report));
}

const struct section section_by_node = {
    .name = "by_node",
    .order = 1400,
    .missing = report_needs_ranks,
    .text = print_text,
    .json = put_json,
    .csv = write_csv,
};
