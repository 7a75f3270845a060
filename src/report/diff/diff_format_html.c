/* The difference between two runs as one self-contained web page. */
#include "base/json_out.h"
#include "base/memory.h"
#include "report/diff/diff_report.h"
#include "report/page/page.h"
#include "report/section.h"

enum {
    MOST_ROWS = 2000
};

/* The sections of each run's report that the page shows side by side. */
static const char *const shown_sections[] = {
    "run", "verdict", "findings", "time", "efficiency", "series",
};

static json_t *describe(struct analysis_context *run)
{
    struct report *report = report_create(run->profile, NULL, NULL);
    /* The difference has already paid for the analyses. */
    struct analysis_context *unused = report->analysis;
    report->analysis = run;
    json_t *document = json_object();
    for (size_t i = 0; i < COUNT_OF(shown_sections); i++) {
        const struct section *section = report_section(report, shown_sections[i]);
        if (report_missing(report, section))
            json_put_null(document, section->name);
        else
            section->json(report, document);
    }
    report->analysis = unused;
    report_destroy(report);
    return document;
}

/* Keeps the first rows of a table that is too long for a page, and says so in `cuts`. */
static void shorten(json_t *rows, const char *what, json_t *cuts)
{
    size_t total = json_array_size(rows);
    if (total <= MOST_ROWS)
        return;
    json_t *cut = json_push_object(cuts);
    json_put_text(cut, "what", what);
    json_put_count(cut, "shown", MOST_ROWS);
    json_put_count(cut, "total", total);
    while (total > MOST_ROWS)
        json_array_remove(rows, --total);
}

static int write_html(const struct diff_request *request, FILE *out, struct error *err)
{
    json_t *document = json_out_document(), *changes = diff_document(request->diff);
    json_object_set_new(document, "diff", changes);
    json_t *cuts = json_put_array(document, "cut");
    VEC_FOR (table, &request->diff->tables)
        if (!request->all)
            shorten(json_object_get(changes, table->part->name), table->part->name, cuts);
    json_object_set(document, "reports", request->reports);
    int status = page_write(document, out, err);
    json_decref(document);
    return status;
}

const struct diff_format diff_format_html = {"html", describe, write_html};
