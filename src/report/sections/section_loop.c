/* The time-step loop. */
#include "analysis/findings/describe.h"
#include "analysis/timestep/timestep.h"
#include "report/render.h"

enum {
    MOST_IN_TEXT = 6,
    MOST_IN_JSON = 1000,
};

static const char *missing(struct report *report)
{
    return timestep_of(report->analysis) ? NULL : "no loop of repeating MPI calls was found";
}

/* Where the program marks regions, those say it better. */
static void print_text(struct report *report, FILE *out)
{
    const struct timestep *loop = timestep_of(report->analysis);
    if (report->profile->regions.count && !report->options.section)
        return;
    render_heading(out, "Time-step loop", "inferred from the repeating calls");
    text_paragraph(out, "  ", "%s iterations of %s each, from %s to %s.",
                   units_exact(loop->iterations).text, units_seconds(loop->seconds).text,
                   units_seconds(loop->from).text, units_seconds(loop->to).text);
    struct text_table *table = text_table_create("<Call site|Calls an iteration");
    size_t shown = report_limit(report, "loop.sites", loop->sites.count, MOST_IN_TEXT);
    for (size_t i = 0; i < shown; i++) {
        render_owned(table, describe_site(report->profile, loop->sites.items[i].site));
        text_table_cell(table, "%.2f", loop->sites.items[i].calls);
    }
    render_rest(table, shown, loop->sites.count);
    text_table_finish(table, out);
}

static json_t *rows_of(struct report *report)
{
    const struct profile *profile = report->profile;
    const struct timestep *loop = timestep_of(report->analysis);
    json_t *rows = json_array();
    size_t shown = report_limit(report, "loop.sites", loop->sites.count, MOST_IN_JSON);
    for (size_t i = 0; i < shown; i++) {
        uint32_t site = loop->sites.items[i].site;
        json_t *row = json_push_object(rows);
        json_put_text(row, "call", profile_site_call(profile, site)->name);
        json_put_owned(row, "place", describe_symbol(profile, profile->sites.items[site].symbol));
        json_put_number(row, "calls_per_iteration", loop->sites.items[i].calls);
    }
    return rows;
}

static void put_json(struct report *report, json_t *document)
{
    const struct timestep *loop = timestep_of(report->analysis);
    json_t *section = json_put_object(document, "loop");
    json_put_count(section, "iterations", loop->iterations);
    json_put_number(section, "iteration_seconds", loop->seconds);
    json_put_number(section, "from", loop->from);
    json_put_number(section, "to", loop->to);
    json_put_integer(section, "rank", loop->rank);
    json_object_set_new(section, "sites", rows_of(report));
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    render_csv(csv, "call place calls_per_iteration", rows_of(report));
}

const struct section section_loop = {
    .name = "loop",
    .order = 1210,
    .missing = missing,
    .text = print_text,
    .json = put_json,
    .csv = write_csv,
};
