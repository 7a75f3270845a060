/* The ranks' memory and CPU time. */
#include "analysis/balance/balance.h"
#include "report/render.h"

static const char *missing(struct report *report)
{
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    if (!report->profile->measured_ranks)
        return report_needs_ranks(report);
    if (balance->job.cpu.ranks || balance->job.peak_resident_bytes.ranks)
        return NULL;
    return "memory and CPU use were not sampled";
}

static void add_row(struct text_table *table, const char *name, const struct spread *spread,
                    struct quantity (*units)(double))
{
    if (!spread->ranks)
        return;
    text_table_text(table, name);
    render_spread(table, spread, units);
    text_table_text(table, spread->ranks > 1 ? units(spread->sum).text : "");
}

static void print_group(const struct balance_group *group, FILE *out)
{
    render_heading(out, "Memory and CPU", "of one rank, start-up included");
    struct text_table *table = text_table_create("<|" SPREAD_HEADINGS "|Sum");
    add_row(table, "Peak resident memory", &group->peak_resident_bytes, units_binary_bytes);
    add_row(table, "Peak virtual memory", &group->virtual_bytes, units_binary_bytes);
    add_row(table, "CPU time", &group->cpu, units_seconds);
    text_table_finish(table, out);
}

static void print_text(struct report *report, FILE *out)
{
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    print_group(&balance->job, out);
}

static void print_node(struct report *report, FILE *out)
{
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    print_group(&balance->nodes.items[report->node], out);
}

static void print_summary(struct report *report, FILE *out)
{
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    const struct spread *peak = &balance->job.peak_resident_bytes;
    if (peak->ranks == 1)
        fprintf(out, "Peak memory: %s\n", units_binary_bytes(peak->max).text);
    else if (peak->ranks)
        fprintf(out, "Peak memory: %s a rank, and at most %s (rank %d)\n",
                units_binary_bytes(peak->mean).text, units_binary_bytes(peak->max).text,
                peak->max_rank);
}

static void put_json(struct report *report, json_t *document)
{
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    json_t *usage = json_put_object(document, "usage");
    json_put_spread(usage, "cpu_seconds", &balance->job.cpu);
    json_put_spread(usage, "peak_resident_bytes", &balance->job.peak_resident_bytes);
    json_put_spread(usage, "virtual_bytes", &balance->job.virtual_bytes);
}

const struct section section_usage = {
    .name = "usage",
    .order = 1300,
    .missing = missing,
    .text = print_text,
    .node_text = print_node,
    .summary = print_summary,
    .json = put_json,
};
