/* MPI time by the place in the program that made the call. */
#include "analysis/findings/describe.h"
#include "report/sections/call_rows.h"

#include <stdlib.h>

enum {
    MOST_IN_TEXT = 8,
    MOST_IN_JSON = 1000,
    MOST_LATE_RANKS = 8,
};

/* Sync and transfer rows are left out below this share of the time. */
static const double least_split_share = 0.01;

static uint32_t symbol_of(const struct report *report, const struct balance_row *row)
{
    return report->profile->sites.items[row->id].symbol;
}

static void add_site(struct report *report, struct text_table *table, const struct balance_row *row)
{
    struct call_line line = call_line_of_site(report, row);
    char *place = describe_symbol(report->profile, symbol_of(report, row));
    char *fitted = text_fit(place, TEXT_COLUMNS - sizeof "    in ");
    call_line_text(table, &line);
    text_table_note(table, "  in %s", fitted);
    if (line.share >= least_split_share || report->options.all)
        call_line_sync_text(table, &line);
    free(fitted);
    free(place);
}

static void print_text(struct report *report, FILE *out)
{
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    size_t most = report->options.all ? SIZE_MAX : MOST_IN_TEXT;
    size_t total = 0;
    struct text_table *table = text_table_create(CALL_HEADINGS);
    VEC_FOR (row, &balance->sites)
        if (profile_site_call(report->profile, row->id)->family != FAMILY_STARTUP && total++ < most)
            add_site(report, table, row);
    render_rest(table, most, total);
    if (total)
        render_heading(out, "Call sites", NULL);
    text_table_finish(table, out);
}

/* One gap for each reason that a site has no name. */
static void add_gaps(struct report *report)
{
    enum {
        MOST_REASONS = 5
    };
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    struct names notes = {0};
    VEC_FOR (row, &balance->sites) {
        if (symbol_of(report, row) == INDEX_NONE || notes.texts.count == MOST_REASONS)
            continue;
        const struct profile_symbol *place =
            &report->profile->symbols.items[symbol_of(report, row)];
        if (*place->function || !*place->note || names_find(&notes, place->note) != INDEX_NONE)
            continue;
        names_add(&notes, place->note);
        report_gap(report, "site names", "%s: %s", place->module, place->note);
    }
    names_clear(&notes);
}

static void put_late_ranks(json_t *object, const struct sync_row *sync)
{
    if (!sync->measured) {
        json_put_null(object, "late_ranks");
        return;
    }
    json_t *ranks = json_put_array(object, "late_ranks");
    for (size_t i = 0; i < sync->late.count && i < MOST_LATE_RANKS; i++) {
        json_t *late = json_push_object(ranks);
        json_put_integer(late, "rank", sync->late.items[i].rank);
        json_put_number(late, "share_of_instances", sync->late.items[i].times / sync->instances);
        json_put_number(late, "rank_seconds", sync->late.items[i].seconds);
    }
}

static json_t *rows_of(struct report *report)
{
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    json_t *rows = json_array();
    size_t shown = report_limit(report, "sites", balance->sites.count, MOST_IN_JSON);
    for (size_t i = 0; i < shown; i++) {
        const struct balance_row *row = &balance->sites.items[i];
        struct call_line line = call_line_of_site(report, row);
        json_t *object = json_push_object(rows);
        json_put_count(object, "id", row->id);
        json_put_text(object, "call", line.call->name);
        json_put_symbol(object, report->profile, symbol_of(report, row));
        call_line_json(object, &line);
        put_late_ranks(object, line.sync);
    }
    return rows;
}

static void put_json(struct report *report, json_t *document)
{
    json_object_set_new(document, "sites", rows_of(report));
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    render_csv(csv, "call function file line module address " CALL_COLUMNS, rows_of(report));
}

const struct section section_sites = {
    .name = "sites",
    .order = 800,
    .missing = report_needs_mpi,
    .gaps = add_gaps,
    .text = print_text,
    .json = put_json,
    .csv = write_csv,
};
