/* MPI time by call, with sync time apart from transfer time. */
#include "report/sections/call_rows.h"

#include <math.h>
#include <string.h>

enum {
    MOST_IN_TEXT = 15,
    MOST_IN_SUMMARY = 4,
};

/* Sync and transfer rows are left out below this share of the time. */
static const double least_split_share = 0.001;

static bool is_startup(const struct report *report, const struct balance_row *row)
{
    return report->profile->calls.items[row->id].family == FAMILY_STARTUP;
}

/* Returns how many calls there are to show. */
static size_t add_calls(struct report *report, struct text_table *table, size_t most,
                        double split_from)
{
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    size_t total = 0;
    VEC_FOR (row, &balance->calls) {
        if (is_startup(report, row) || total++ >= most)
            continue;
        struct call_line line = call_line_of_call(report, row);
        call_line_text(table, &line);
        if (line.share >= split_from)
            call_line_sync_text(table, &line);
    }
    return total;
}

static void explain_sync(const struct sync *sync, FILE *out)
{
    const struct sync_row *total = &sync->total;
    render_note(out, "Sync is the wait for late ranks in a collective. Its Imb. is mean - min; its "
                     "Min is the late rank.");
    if (strcmp(sync->method, "barrier") == 0)
        render_note(out, "It was measured with a barrier inserted before each collective.");
    if (total->estimated)
        text_paragraph(out, "  ", "(est.) marks an estimate: %s of %s calls were compared.",
                       units_count((double)total->matched).text,
                       units_count((double)total->calls).text);
    if (total->error_seconds > 0)
        text_paragraph(out, "  ", "The nodes' clock error can move mean sync time by up to %s.",
                       units_seconds(total->error_seconds).text);
    if (total->partial)
        render_note(out, "Some ranks or calls could not be compared, so the true wait may be "
                         "longer.");
}

/* A call counts whole where it ends, while a rank's MPI time runs up to the edges of what is shown.
 */
static void explain_open_calls(struct report *report, FILE *out)
{
    const struct profile *profile = report->profile;
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    double listed = 0;
    VEC_FOR (row, &balance->calls)
        listed += is_startup(report, row) ? 0 : row->seconds.mean;
    bool cut = !profile->complete || profile->options.from > 0 || profile->options.to > 0;
    if (cut && fabs(listed - balance->job.mpi.mean) > 0.01 * profile->elapsed)
        text_paragraph(out, "  ",
                       "A call counts whole when it ends, so these add up to %s where MPI time, "
                       "which includes calls in progress, is %s.",
                       units_seconds(listed).text, units_seconds(balance->job.mpi.mean).text);
}

static void print_text(struct report *report, FILE *out)
{
    const struct sync *sync = analysis_get(report->analysis, &sync_analysis);
    size_t most = report->options.all ? SIZE_MAX : MOST_IN_TEXT;
    render_heading(out, "MPI calls", "calls of all ranks; time of one rank; Imb. is max - mean");
    struct text_table *table = text_table_create(CALL_HEADINGS);
    size_t total = add_calls(report, table, most, report->options.all ? 0 : least_split_share);
    if (!total)
        render_note(out, "None completed, start-up aside.");
    render_rest(table, most, total);
    text_table_finish(table, out);
    explain_open_calls(report, out);
    if (sync->total.measured && report->profile->measured_ranks > 1)
        explain_sync(sync, out);
}

static void print_summary(struct report *report, FILE *out)
{
    struct text_table *table = text_table_create(CALL_HEADINGS);
    bool any = add_calls(report, table, MOST_IN_SUMMARY, INFINITY) > 0;
    fputs(any ? "\n" : "", out);
    text_table_finish(table, out);
    fputs(any ? "\n" : "", out);
}

static void add_gaps(struct report *report)
{
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    const struct sync *sync = analysis_get(report->analysis, &sync_analysis);
    if (!sync->total.measured) {
        if (sync->total.why)
            report_gap(report, "sync", "%s", sync->total.why);
        return;
    }
    VEC_FOR (row, &balance->calls) {
        const struct sync_row *call = &sync->calls.items[row->id];
        if (!call->measured && call->why)
            report_gap(report, "sync", "%s: %s", report->profile->calls.items[row->id].name,
                       call->why);
    }
}

static json_t *rows_of(struct report *report)
{
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    json_t *rows = json_array();
    VEC_FOR (row, &balance->calls) {
        struct call_line line = call_line_of_call(report, row);
        json_t *object = json_push_object(rows);
        json_put_text(object, "name", line.call->name);
        call_line_json(object, &line);
    }
    return rows;
}

static void put_json(struct report *report, json_t *document)
{
    const struct sync *sync = analysis_get(report->analysis, &sync_analysis);
    json_t *mpi = json_put_object(document, "mpi");
    json_object_set_new(mpi, "calls", rows_of(report));

    json_t *method = json_put_object(mpi, "sync");
    json_put_text(method, "method", sync->method);
    json_put_bool(method, "measured", sync->total.measured);
    json_put_bool(method, "estimated", sync->total.estimated);
    json_put_bool(method, "partial", sync->total.partial);
    json_put_count(method, "calls", sync->total.calls);
    json_put_count(method, "compared_calls", sync->total.matched);
    json_put_number(method, "error_seconds",
                    sync->total.measured ? sync->total.error_seconds : NAN);
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    render_csv(csv, "name family " CALL_COLUMNS, rows_of(report));
}

const struct section section_mpi = {
    .name = "mpi",
    .order = 700,
    .missing = report_needs_mpi,
    .gaps = add_gaps,
    .text = print_text,
    .summary = print_summary,
    .json = put_json,
    .csv = write_csv,
};
