/* What the report cannot say, and why. */
#include "base/buffer.h"
#include "report/render.h"

#include <stdlib.h>

enum {
    MOST_IN_SUMMARY = 2
};

/* One line for each reason. The report keeps a single copy of equal texts. */
static void print_reason(const struct report *report, size_t first, FILE *out)
{
    const char *why = report->gaps.items[first].why;
    struct buffer subjects = {0};
    for (size_t i = 0; i < report->gaps.count; i++) {
        if (report->gaps.items[i].why != why)
            continue;
        if (i < first)
            return;
        buffer_printf(&subjects, "%s%s", i > first ? ", " : "", report->gaps.items[i].what);
    }
    text_paragraph(out, "  - ", "%s: %s", buffer_text(&subjects), why);
    free(subjects.data);
}

static void print_text(struct report *report, FILE *out)
{
    report_gaps(report);
    if (report->gaps.count)
        render_heading(out, "Not measured", NULL);
    for (size_t i = 0; i < report->gaps.count; i++)
        print_reason(report, i, out);
}

/* Only the recording's own gaps that ranks reported: a node without a GPU is no news. */
static void print_summary(struct report *report, FILE *out)
{
    size_t shown = 0;
    VEC_FOR (gap, &report->profile->gaps)
        if (gap->ranks && shown++ < MOST_IN_SUMMARY)
            text_paragraph(out, "", "Not measured: %s: %s", gap->what, gap->why);
}

static json_t *rows_of(struct report *report)
{
    report_gaps(report);
    json_t *rows = json_array();
    VEC_FOR (gap, &report->gaps) {
        json_t *row = json_push_object(rows);
        json_put_text(row, "what", gap->what);
        json_put_text(row, "why", gap->why);
    }
    return rows;
}

static void put_json(struct report *report, json_t *document)
{
    json_object_set_new(document, "not_measured", rows_of(report));
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    render_csv(csv, "what why", rows_of(report));
}

const struct section section_not_measured = {
    .name = "not_measured",
    .order = 9000,
    .text = print_text,
    .summary = print_summary,
    .json = put_json,
    .csv = write_csv,
};
