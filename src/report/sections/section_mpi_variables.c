/* The MPI library's own performance variables. */
#include "analysis/internals/variable.h"
#include "report/render.h"

enum {
    MOST_IN_TEXT = 20,
    MOST_PEERS_IN_JSON = 256,
};

static const char *missing(struct report *report)
{
    if (!report->profile->measured_ranks)
        return report_needs_ranks(report);
    if (profile_internals(report->profile)->variables.count)
        return NULL;
    return report->profile->options.region ? "they are not recorded by region"
                                           : "they are recorded with --mpi-variables PATTERN";
}

static const char *measure_of(const struct profile_variable *variable)
{
    return variable_accumulates(variable) ? "increase" : "peak";
}

static void add_top_peer(struct text_table *table, const struct profile_variable *variable)
{
    const struct variable_track *top = NULL;
    VEC_FOR (track, &variable->tracks) {
        if (track->peer >= 0 &&
            variable_value(variable, track) > (top ? variable_value(variable, top) : 0))
            top = track;
    }
    if (top)
        text_table_cell(table, "%d with %d", top->rank, top->peer);
    text_table_end_row(table);
}

static void print_text(struct report *report, FILE *out)
{
    const struct profile_internals *internals = profile_internals(report->profile);
    render_heading(out, "MPI library variables", "of one rank");
    struct text_table *table = text_table_create("<Variable|<Shows|" SPREAD_HEADINGS "|?Top pair");
    size_t shown = report_limit(report, "mpi_variables", internals->variables.count, MOST_IN_TEXT);
    for (size_t i = 0; i < shown; i++) {
        const struct profile_variable *variable = &internals->variables.items[i];
        struct spread spread = variable_spread(variable);
        text_table_text(table, variable->name);
        text_table_text(table, measure_of(variable));
        render_spread(table, &spread, units_count);
        add_top_peer(table, variable);
    }
    render_rest(table, shown, internals->variables.count);
    text_table_finish(table, out);
}

static void put_series(json_t *object, const struct profile *profile, const float *series)
{
    if (!series) {
        json_put_null(object, "series");
        return;
    }
    json_t *values = json_put_array(object, "series");
    for (uint32_t bin = 0; bin < profile->series.bins; bin++)
        json_array_append_new(values, json_out_number(series[bin]));
}

static void put_peers(struct report *report, json_t *object,
                      const struct profile_variable *variable)
{
    size_t total = 0;
    VEC_FOR (track, &variable->tracks)
        total += track->peer >= 0;
    size_t shown = report_limit(report, "mpi_variables.peers", total, MOST_PEERS_IN_JSON);
    json_t *rows = json_put_array(object, "peers");
    VEC_FOR (track, &variable->tracks) {
        if (track->peer < 0 || json_array_size(rows) == shown)
            continue;
        json_t *row = json_push_object(rows);
        json_put_integer(row, "rank", track->rank);
        json_put_integer(row, "peer", track->peer);
        json_put_number(row, "value", variable_value(variable, track));
        put_series(row, report->profile, track->series);
    }
}

static json_t *rows_of(struct report *report)
{
    json_t *rows = json_array();
    VEC_FOR (variable, &profile_internals(report->profile)->variables) {
        struct spread spread = variable_spread(variable);
        json_t *row = json_push_object(rows);
        json_put_text(row, "name", variable->name);
        json_put_text(row, "class", variable->kind);
        json_put_known(row, "description", variable->description);
        json_put_text(row, "shows", measure_of(variable));
        json_put_spread(row, "value", &spread);
        put_series(row, report->profile, variable->series);
        put_peers(report, row, variable);
    }
    return rows;
}

static void put_json(struct report *report, json_t *document)
{
    json_object_set_new(document, "mpi_variables", rows_of(report));
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    render_csv(csv, "name class shows value.* description", rows_of(report));
}

const struct section section_mpi_variables = {
    .name = "mpi_variables",
    .order = 1060,
    .missing = missing,
    .text = print_text,
    .json = put_json,
    .csv = write_csv,
};
