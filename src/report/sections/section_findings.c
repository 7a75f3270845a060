/* What is worth doing, most rewarding first. */
#include "analysis/findings/findings.h"
#include "base/memory.h"
#include "report/render.h"

#include <stdlib.h>

enum {
    MOST_IN_TEXT = 8,
    MOST_IN_SUMMARY = 2,
};

/* Its number, its text and what it could save. */
static void print_lead(FILE *out, size_t position, const struct finding *finding)
{
    char *number = xformat("%3zu. ", position + 1);
    if (finding->cause)
        text_paragraph(out, number, "%s This follows from [%s], which counts the same %s.",
                       finding->text, finding->cause, units_duration(finding->seconds).text);
    else if (finding->seconds > 0 && finding->relevance != FINDING_URGENT)
        text_paragraph(out, number, "%s Could save %s.", finding->text,
                       units_duration(finding->seconds).text);
    else
        text_wrap(out, number, finding->text, TEXT_COLUMNS);
    free(number);
}

static void print_part(FILE *out, const char *lead, const char *text)
{
    if (text)
        text_wrap(out, lead, text, TEXT_COLUMNS);
}

static void print_text(struct report *report, FILE *out)
{
    const struct findings *findings = analysis_get(report->analysis, &findings_analysis);
    if (!report->profile->measured_ranks)
        return;
    render_heading(out, "Findings", NULL);
    if (!findings->list.count)
        render_note(out, "No check found a cause that costs 1% of the run.");
    size_t shown = report_limit(report, "findings", findings->list.count, MOST_IN_TEXT);
    for (size_t i = 0; i < shown; i++) {
        const struct finding *finding = &findings->list.items[i];
        print_lead(out, i, finding);
        print_part(out, "     Evidence:  ", finding->evidence);
        print_part(out, "     Next step: ", finding->next_step);
        if (finding->section)
            text_paragraph(out, "     ", "[%s; see --section %s]", finding->code, finding->section);
        else
            text_paragraph(out, "     ", "[%s]", finding->code);
    }
    if (shown < findings->list.count)
        fprintf(out, "  ... and %zu more; --all shows them\n", findings->list.count - shown);
}

static void print_summary(struct report *report, FILE *out)
{
    const struct findings *findings = analysis_get(report->analysis, &findings_analysis);
    for (size_t i = 0; i < findings->list.count && i < MOST_IN_SUMMARY; i++)
        print_lead(out, i, &findings->list.items[i]);
    if (findings->list.count > MOST_IN_SUMMARY)
        fprintf(out, "     ... and %zu more in the full report\n",
                findings->list.count - MOST_IN_SUMMARY);
}

static json_t *rows_of(struct report *report)
{
    const struct findings *findings = analysis_get(report->analysis, &findings_analysis);
    json_t *rows = json_array();
    VEC_FOR (finding, &findings->list) {
        json_t *row = json_push_object(rows);
        json_put_text(row, "code", finding->code);
        json_put_text(row, "text", finding->text);
        json_put_number(row, "seconds", finding->seconds);
        json_put_text(row, "evidence", finding->evidence);
        json_put_text(row, "next_step", finding->next_step);
        json_put_text(row, "section", finding->section);
        json_put_text(row, "follows_from", finding->cause);
        json_put_bool(row, "urgent", finding->relevance == FINDING_URGENT);
    }
    return rows;
}

static void put_json(struct report *report, json_t *document)
{
    json_object_set_new(document, "findings", rows_of(report));
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    render_csv(csv, "code seconds text evidence next_step section", rows_of(report));
}

const struct section section_findings = {
    .name = "findings",
    .order = 200,
    .text = print_text,
    .summary = print_summary,
    .json = put_json,
    .csv = write_csv,
};
