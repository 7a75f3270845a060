/* The difference between two runs, for a terminal. */
#include "report/diff/diff_report.h"
#include "report/render.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_ROWS = 6
};

static struct quantity in_unit(enum diff_unit unit, double value)
{
    static struct quantity (*const spell[])(double) = {
        units_seconds, units_bytes, units_binary_bytes, units_count, units_percent};
    return spell[unit](value);
}

static void add_row(struct text_table *table, const struct diff_row *row)
{
    const char *sign = row->change > 0 ? "+" : row->change < 0 ? "-" : "";
    text_table_text(table, row->name);
    for (int side = 0; side < DIFF_SIDES; side++)
        text_table_text(table, isnan(row->values[side])
                                   ? "not measured"
                                   : in_unit(row->unit, row->values[side]).text);
    if (row->unit == DIFF_FRACTION && !isnan(row->change)) {
        text_table_cell(table, "%+.1f points", 100 * row->change);
        text_table_end_row(table);
        return;
    }
    text_table_cell(table, "%s%s", sign, in_unit(row->unit, fabs(row->change)).text);
    if (isnan(diff_percent(row)))
        text_table_text(table, row->change > 0 ? "new" : "");
    else if (diff_percent(row) >= 1000)
        text_table_cell(table, "x%s", units_count(round(1 + diff_percent(row) / 100)).text);
    else
        text_table_cell(table, "%+.1f%%", diff_percent(row));
}

static void print_table(const struct diff_table *rows, bool all, FILE *out)
{
    size_t most = all || !rows->part->ranked ? SIZE_MAX : MOST_ROWS;
    size_t total = 0;
    struct text_table *table = text_table_create("<Name|A|B|Change|%");
    VEC_FOR (row, &rows->rows) {
        bool known = !isnan(row->values[DIFF_BEFORE]) || !isnan(row->values[DIFF_AFTER]);
        if (known && total++ < most)
            add_row(table, row);
    }
    render_rest(table, most, total);
    if (total)
        render_heading(out, rows->part->title, NULL);
    text_table_finish(table, out);
}

static void print_run(const struct diff *diff, enum diff_side side, FILE *out)
{
    const struct diff_run *run = &diff->runs[side];
    text_paragraph(out, side == DIFF_BEFORE ? "A: " : "B: ", "%s, %d rank%s on %zu node%s, %s%s",
                   run->name, run->ranks, text_plural(run->ranks), run->nodes,
                   text_plural((double)run->nodes), units_seconds(diff->elapsed.values[side]).text,
                   run->complete ? "" : " (incomplete)");
}

static bool has_code(const struct diff_run *run, const char *code)
{
    VEC_FOR (finding, &run->findings)
        if (strcmp(finding->code, code) == 0)
            return true;
    return false;
}

static void print_findings_only_in(const struct diff *diff, enum diff_side side, FILE *out)
{
    VEC_FOR (finding, &diff->runs[side].findings)
        if (!has_code(&diff->runs[!side], finding->code))
            text_paragraph(out, "  ", "Only in %s: %s", diff_letter(side), finding->text);
}

static int write_text(const struct diff_request *request, FILE *out, struct error *err)
{
    (void)err;
    const struct diff *diff = request->diff;
    print_run(diff, DIFF_BEFORE, out);
    print_run(diff, DIFF_AFTER, out);
    char *sentence = diff_sentence(diff);
    fputc('\n', out);
    VEC_FOR (caution, &diff->cautions)
        text_paragraph(out, "", "Caution: %s", *caution);
    text_paragraph(out, "", "%s", sentence);
    free(sentence);
    VEC_FOR (explanation, &diff->explanations)
        text_paragraph(out, "", "%s", *explanation);
    print_findings_only_in(diff, DIFF_AFTER, out);
    print_findings_only_in(diff, DIFF_BEFORE, out);
    VEC_FOR (table, &diff->tables)
        print_table(table, request->all, out);
    return 0;
}

const struct diff_format diff_format_text = {.name = "text", .write = write_text};
