/* Load balance, communication efficiency and parallel efficiency. */
#include "analysis/balance/balance.h"
#include "report/render.h"

#include <math.h>

enum {
    BAR_WIDTH = 20
};

static const struct efficiency *efficiency_for(struct report *report)
{
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    return &balance->efficiency;
}

static const char *missing(struct report *report)
{
    const char *why = report_needs_mpi(report);
    if (!why && isnan(efficiency_for(report)->communication))
        return "no time was recorded after MPI started";
    return why;
}

static void add_row(struct text_table *table, const char *name, double value, const char *meaning)
{
    text_table_text(table, name);
    text_table_text(table, units_percent(value).text);
    render_bar(table, value, BAR_WIDTH);
    text_table_text(table, meaning);
}

static void print_text(struct report *report, FILE *out)
{
    const struct efficiency *efficiency = efficiency_for(report);
    render_heading(out, "Efficiency", "above 80% is acceptable");
    struct text_table *table = text_table_create("<||<|<");
    add_row(table, "Load balance", efficiency->load_balance, "mean / longest computation");
    add_row(table, "Communication", efficiency->communication, "longest computation / elapsed");
    add_row(table, "Parallel", efficiency->parallel, "the two multiplied");
    text_table_finish(table, out);
}

static void print_summary(struct report *report, FILE *out)
{
    const struct efficiency *efficiency = efficiency_for(report);
    fprintf(out, "Efficiency:  load balance %s, communication %s, parallel %s\n",
            units_percent(efficiency->load_balance).text,
            units_percent(efficiency->communication).text,
            units_percent(efficiency->parallel).text);
}

static json_t *object_of(struct report *report)
{
    const struct efficiency *efficiency = efficiency_for(report);
    json_t *object = json_object();
    json_put_number(object, "load_balance", efficiency->load_balance);
    json_put_number(object, "communication", efficiency->communication);
    json_put_number(object, "parallel", efficiency->parallel);
    return object;
}

static void put_json(struct report *report, json_t *document)
{
    json_object_set_new(document, "efficiency", object_of(report));
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    render_csv(csv, "load_balance communication parallel", json_pack("[o]", object_of(report)));
}

const struct section section_efficiency = {
    .name = "efficiency",
    .order = 500,
    .missing = missing,
    .text = print_text,
    .summary = print_summary,
    .json = put_json,
    .csv = write_csv,
};
