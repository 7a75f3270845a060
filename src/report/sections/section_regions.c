/* Time in the regions that the program marks. */
#include "analysis/balance/balance.h"
#include "report/render.h"

enum {
    MOST_IN_TEXT = 20,
    MOST_IN_JSON = 1000,
};

static const char *missing(struct report *report)
{
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    return balance->regions.count ? NULL : "the program marks no regions";
}

static void print_text(struct report *report, FILE *out)
{
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    render_heading(out, "Regions",
                   "time of one rank, nested ones included; Imb. is of computation");
    struct text_table *table =
        text_table_create("<Region|?Visits|" SPREAD_HEADINGS "|MPI|" IMBALANCE_HEADINGS);
    size_t shown = report_limit(report, "regions", balance->regions.count, MOST_IN_TEXT);
    for (size_t i = 0; i < shown; i++) {
        const struct balance_region *row = &balance->regions.items[i];
        text_table_text(table, report->profile->regions.items[row->id].path);
        text_table_text(table, units_count(row->count.mean).text);
        render_spread(table, &row->seconds, units_seconds);
        text_table_text(table, units_percent(row->mpi.mean / row->seconds.mean).text);
        render_imbalance(table, row->imbalance);
    }
    render_rest(table, shown, balance->regions.count);
    text_table_finish(table, out);
}

static void print_rank(struct report *report, FILE *out)
{
    const struct profile_rank *rank = &report->profile->ranks[report->options.rank];
    if (rank->regions.count)
        render_heading(out, "Regions", "nested ones included");
    struct text_table *table = text_table_create("<Region|Visits|Time|MPI");
    size_t shown = report_limit(report, "rank.regions", rank->regions.count, MOST_IN_TEXT);
    for (size_t i = 0; i < shown; i++) {
        const struct rank_region *row = &rank->regions.items[i];
        text_table_text(table, report->profile->regions.items[row->region].path);
        text_table_text(table, units_count((double)row->count).text);
        text_table_text(table, units_seconds(seconds_of(row->ns)).text);
        text_table_text(table, units_seconds(seconds_of(row->mpi_ns)).text);
    }
    render_rest(table, shown, rank->regions.count);
    text_table_finish(table, out);
}

static json_t *rows_of(struct report *report)
{
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    json_t *rows = json_array();
    size_t shown = report_limit(report, "regions", balance->regions.count, MOST_IN_JSON);
    for (size_t i = 0; i < shown; i++) {
        const struct balance_region *row = &balance->regions.items[i];
        const struct profile_region *region = &report->profile->regions.items[row->id];
        json_t *object = json_push_object(rows);
        json_put_text(object, "name", region->name);
        json_put_text(object, "path", region->path);
        json_put_count(object, "depth", region->depth);
        json_put_spread(object, "visits", &row->count);
        json_put_spread(object, "seconds", &row->seconds);
        json_put_spread(object, "computation_seconds", &row->computation);
        json_put_spread(object, "mpi_seconds", &row->mpi);
        json_put_imbalance(object, row->imbalance);
    }
    return rows;
}

static void put_json(struct report *report, json_t *document)
{
    json_object_set_new(document, "regions", rows_of(report));
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    render_csv(csv,
               "path visits.mean seconds.* computation_seconds.* mpi_seconds.* imbalance_seconds "
               "imbalance_percent",
               rows_of(report));
}

const struct section section_regions = {
    .name = "regions",
    .order = 1200,
    .missing = missing,
    .text = print_text,
    .rank_text = print_rank,
    .json = put_json,
    .csv = write_csv,
};
