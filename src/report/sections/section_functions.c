/* Self time in the program's own functions. */
#include "analysis/functions/functions.h"
#include "base/memory.h"
#include "report/render.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_IN_TEXT = 12,
    MOST_IN_JSON = 1000,
    MOST_SHARES = 8,
    FEWEST_IN_SUMMARY = 10, /* samples */
};

static const double least_in_summary = 0.05; /* of the run */

/* A row of the account of all CPU time. */
struct share {
    const char *key, *label;
    const struct spread *seconds;
};

static const char *missing(struct report *report)
{
    if (!report->profile->measured_ranks)
        return report_needs_ranks(report);
    return functions_of(report->analysis) ? NULL : "no process was sampled";
}

static size_t list_shares(const struct functions *functions, struct share *shares)
{
    const struct share all[] = {
        {"user_seconds", "All functions", &functions->user},
        {"mpi_seconds", "MPI, with what it calls", &functions->mpi},
        {"openmp_seconds", "OpenMP runtime (spinning)", &functions->spin},
        {"sonde_seconds", "Sonde's probe", &functions->probe},
        {"kernel_seconds", "Not sampled: kernel", &functions->kernel},
        {"missed_seconds", "Not sampled: brief or early", &functions->missed},
        {"run_queue_seconds", "Waiting for a CPU", &functions->run_queue},
        {"blocked_seconds", "Main thread blocked", &functions->blocked},
    };
    for (size_t i = 0; i < COUNT_OF(all); i++)
        shares[i] = all[i];
    return COUNT_OF(all);
}

/* Without a C++ function's parameters, which would crowd its name out. */
static char *short_name(const char *name)
{
    int depth = 0;
    size_t end = strlen(name);
    const char *last = strrchr(name, ')');
    for (const char *at = last; at && at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0) {
            end = (size_t)(at - name);
            break;
        }
    }
    return xstrndup(name, end);
}

static char *label_of(const struct function_time *function)
{
    char *name = short_name(function->name);
    char *caller = function->caller ? short_name(function->caller) : NULL;
    char *label = xformat("%s%s%s%s", name, *function->note ? " *" : "", caller ? " < " : "",
                          caller ? caller : "");
    free(name);
    free(caller);
    return label;
}

static void print_notes(const struct functions *functions, size_t shown, FILE *out)
{
    if (!shown) {
        render_note(out, "No sample fell in the program's own code.");
        return;
    }
    const char *said = NULL;
    for (size_t i = 0; i < shown; i++) {
        const struct function_time *function = &functions->list.items[i];
        if (*function->note && function->note != said) {
            text_paragraph(out, "  * ", "%s: %s", function->module, function->note);
            said = function->note;
        }
    }
    char *note = xformat("Sampled with %s every %s of CPU time. Error is one standard deviation "
                         "of Max; \"a < b\" is a, called mostly from b.",
                         strcmp(functions->method, "perf") == 0 ? "perf events" : "a timer",
                         units_seconds(functions->period).text);
    render_note(out, note);
    free(note);
}

static void print_text(struct report *report, FILE *out)
{
    const struct functions *functions = functions_of(report->analysis);
    render_heading(out, "Functions", "CPU time of one rank's threads, callees left out");
    struct text_table *table =
        text_table_create("<Function|?Min|Mean|Max|rank|" IMBALANCE_HEADINGS "|?Error");
    size_t shown = report_limit(report, "functions", functions->list.count, MOST_IN_TEXT);
    for (size_t i = 0; i < shown; i++) {
        const struct function_time *function = &functions->list.items[i];
        render_owned(table, label_of(function));
        text_table_text(table, units_seconds(function->seconds.min).text);
        text_table_text(table, units_seconds(function->seconds.mean).text);
        text_table_text(table, units_seconds(function->seconds.max).text);
        text_table_cell(table, "%d", function->seconds.max_rank);
        render_imbalance(table, function->imbalance);
        text_table_text(table, units_seconds(function->error).text);
    }
    render_rest(table, shown, functions->list.count);
    text_table_finish(table, out);
    print_notes(functions, shown, out);

    render_heading(out, "Sampled and unsampled time", "of one rank, start-up included");
    table = text_table_create("<|" SPREAD_HEADINGS);
    struct share shares[MOST_SHARES];
    for (size_t i = 0, count = list_shares(functions, shares); i < count; i++) {
        if (i > 0 && !(shares[i].seconds->max > 0))
            continue;
        text_table_text(table, shares[i].label);
        render_spread(table, shares[i].seconds, units_seconds);
    }
    text_table_finish(table, out);
}

static void print_summary(struct report *report, FILE *out)
{
    const struct functions *functions = functions_of(report->analysis);
    const struct function_time *top = functions->list.items;
    if (!functions->list.count || top->seconds.mean < least_in_summary * report->profile->elapsed ||
        top->samples < FEWEST_IN_SUMMARY)
        return;
    char *label = label_of(top);
    text_paragraph(out, "", "Top function: %s, %s of CPU time%s", label,
                   units_seconds(top->seconds.mean).text,
                   functions->sampled_ranks > 1 ? " a rank" : "");
    free(label);
}

static int compare_seconds(const void *a, const void *b)
{
    return COMPARE(((const struct rank_function *)b)->seconds,
                   ((const struct rank_function *)a)->seconds);
}

static void print_rank(struct report *report, FILE *out)
{
    const struct functions *functions = functions_of(report->analysis);
    const struct rank_functions *own = &functions->ranks[report->options.rank];
    if (!own->list.count)
        return;
    struct rank_function *rows = xcalloc(own->list.count, sizeof *rows);
    memcpy(rows, own->list.items, own->list.count * sizeof *rows);
    qsort(rows, own->list.count, sizeof *rows, compare_seconds);
    render_heading(out, "Functions", "CPU time of its threads, callees left out");
    struct text_table *table = text_table_create("<Function|Time|Share|Ranks' mean");
    size_t shown = report_limit(report, "rank.functions", own->list.count, MOST_IN_TEXT);
    for (size_t i = 0; i < shown; i++) {
        const struct function_time *function = &functions->list.items[rows[i].function];
        render_owned(table, label_of(function));
        text_table_text(table, units_seconds(rows[i].seconds).text);
        text_table_text(table, units_percent(rows[i].seconds / own->user).text);
        text_table_text(table, units_seconds(function->seconds.mean).text);
    }
    render_rest(table, shown, own->list.count);
    text_table_finish(table, out);
    free(rows);
}

static json_t *rows_of(struct report *report)
{
    const struct functions *functions = functions_of(report->analysis);
    json_t *rows = json_array();
    size_t shown = report_limit(report, "functions", functions->list.count, MOST_IN_JSON);
    for (size_t i = 0; i < shown; i++) {
        const struct function_time *function = &functions->list.items[i];
        json_t *row = json_push_object(rows);
        json_put_text(row, "name", function->name);
        json_put_spread(row, "seconds", &function->seconds);
        json_put_imbalance(row, function->imbalance);
        json_put_number(row, "error_seconds", function->error);
        json_put_count(row, "samples", function->samples);
        json_put_text(row, "caller", function->caller);
        json_put_known(row, "module", function->module);
        json_put_known(row, "file", function->file);
        json_put_natural(row, "line", function->line ? (int64_t)function->line : -1);
        json_put_known(row, "note", function->note);
        if (report->options.view == VIEW_RANK)
            json_put_number(row, "rank_seconds",
                            functions_rank_seconds(functions, report->options.rank, (uint32_t)i));
    }
    return rows;
}

static void put_json(struct report *report, json_t *document)
{
    const struct functions *functions = functions_of(report->analysis);
    json_object_set_new(document, "functions", rows_of(report));
    json_t *sampling = json_put_object(document, "sampling");
    json_put_text(sampling, "method", functions->method);
    json_put_number(sampling, "period_seconds", functions->period);
    json_put_integer(sampling, "ranks", functions->sampled_ranks);
    struct share shares[MOST_SHARES];
    for (size_t i = 0, count = list_shares(functions, shares); i < count; i++)
        json_put_spread(sampling, shares[i].key, shares[i].seconds);
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    render_csv(csv,
               "name seconds.* imbalance_seconds imbalance_percent error_seconds samples caller "
               "module file line note",
               rows_of(report));
}

const struct section section_functions = {
    .name = "functions",
    .order = 600,
    .missing = missing,
    .text = print_text,
    .rank_text = print_rank,
    .summary = print_summary,
    .json = put_json,
    .early = true,
    .csv = write_csv,
};
