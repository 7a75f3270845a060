/* The difference between two runs as one self-contained web page. */
#include "base/json_out.h"
#include "base/memory.h"
#include "report/diff/diff_report.h"
#include "report/page/page.h"
#include "report/section.h"

/* The sections of each run's report that the page shows side by side. */
static const char *const shown_sections[] = {
    "run", "verdict", "findings", "time", "efficiency", "series",
};

static int put_report(json_t *reports, struct analysis_context *run, struct error *err)
{
    struct report *report = report_create(run->profile, NULL, err);
    if (!report)
        return -1;

    /* The difference has already paid for the analyses. */
    struct analysis_context *unused = report->analysis;
    report->analysis = run;
    json_t *document = json_push_object(reports);
    for (size_t i = 0; i < COUNT_OF(shown_sections); i++) {
        const struct section *section = report_section(report, shown_sections[i]);
        if (report_missing(report, section))
            json_put_null(document, section->name);
        else
            section->json(report, document);
    }
    report->analysis = unused;
    report_destroy(report);
    return 0;
}

static int write_html(const struct diff *diff, bool all, FILE *out, struct error *err)
{
    json_t *document = json_out_document(), *changes = diff_document(diff);
    json_object_set_new(document, "diff", changes);
    VEC_FOR (table, &diff->tables)
        if (!all)
            page_shorten(document, json_object_get(changes, table->part->name), table->part->name);
    json_t *reports = json_put_array(document, "reports");
    int status = 0;
    for (int side = 0; side < DIFF_SIDES && status == 0; side++)
        status = put_report(reports, diff->runs[side], err);
    if (status == 0)
        status = page_write(document, out, err);
    json_decref(document);
    return status;
}

const struct diff_format diff_format_html = {"html", write_html};
