/* The run in one sentence, and a caution if its times cannot be taken as they stand. */
#include "analysis/findings/caution.h"
#include "analysis/findings/findings.h"
#include "analysis/findings/verdict.h"
#include "report/render.h"

#include <stdlib.h>
#include <string.h>

static void print_summary(struct report *report, FILE *out)
{
    const struct verdict *verdict = analysis_get(report->analysis, &verdict_analysis);
    const struct findings *findings = analysis_get(report->analysis, &findings_analysis);
    char *caution = caution_of(report->analysis);
    if (caution)
        text_paragraph(out, "", "Caution: %s", caution);
    free(caution);
    bool findings_follow = !report->options.section || report_asks_for(report, "findings");
    bool repeated_below = findings_follow && findings->list.count &&
                          strcmp(findings->list.items[0].text, verdict->text) == 0;
    text_paragraph(out, "", "%s.%s%s", verdict->headline, repeated_below ? "" : " ",
                   repeated_below ? "" : verdict->text);
}

static void print_text(struct report *report, FILE *out)
{
    fputc('\n', out);
    print_summary(report, out);
}

static void put_json(struct report *report, json_t *document)
{
    const struct verdict *verdict = analysis_get(report->analysis, &verdict_analysis);
    json_t *object = json_put_object(document, "verdict");
    json_put_text(object, "code", verdict->code);
    json_put_text(object, "headline", verdict->headline);
    json_put_text(object, "text", verdict->text);
    char *caution = caution_of(report->analysis);
    json_put_text(object, "caution", caution);
    free(caution);
}

const struct section section_verdict = {
    .name = "verdict",
    .order = 100,
    .text = print_text,
    .summary = print_summary,
    .json = put_json,
};
