/* Gathers the page's data, and writes it into the embedded page. */
#include "report/page/page.h"

#include "base/json_out.h"
#include "base/web_bundle.h"
#include "report/page/script_data.h"
#include "report/section.h"
#include "version.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

extern const struct page_part *const page_parts[];
extern const struct web_bundle web_bundle_report;

/* The page opens on the node or rank that the options chose. */
static void put_focus(const struct report *report, json_t *page)
{
    const struct report_options *options = &report->options;
    json_put_text(page, "node", options->view == VIEW_NODE ? options->node : NULL);
    json_put_natural(page, "rank", options->view == VIEW_RANK ? options->rank : -1);
}

/* Adds the chosen node's rows of a section that the whole job's list had to leave out. */
static void add_chosen_rows(struct report *report, const char *name, const char *key,
                            json_t *document)
{
    json_t *chosen = json_object(), *listed = json_object_get(document, name);
    report_section(report, name)->json(report, chosen);
    const json_t *rows = json_object_get(chosen, name);
    size_t count = json_array_size(listed);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        size_t j = 0;
        while (j < count && !json_equal(json_object_get(json_array_get(listed, j), key),
                                        json_object_get(row, key)))
            j++;
        if (j == count)
            json_array_append(listed, row);
    }
    json_decref(chosen);
}

/* The page drills down by itself, so it gets the whole job whatever the options chose. */
static json_t *job_document(struct report *report)
{
    enum report_view view = report->options.view;
    uint32_t node = report->node;
    report->options.view = VIEW_JOB;
    report->node = INDEX_NONE;
    report->for_page = true;
    json_t *document = report_document(report);
    report->for_page = false;
    report->options.view = view;
    report->node = node;
    if (node != INDEX_NONE) {
        add_chosen_rows(report, "by_node", "host", document);
        add_chosen_rows(report, "by_rank", "rank", document);
    }
    return document;
}

/* Those that need the finished report if there is a `document`, and otherwise the rest. */
static void put_parts(struct report *report, const json_t *document, json_t *page)
{
    for (const struct page_part *const *item = page_parts; *item; item++) {
        const struct page_part *part = *item;
        if (document ? !part->build_from : !part->build)
            continue;
        json_t *value = NULL;
        if (report->profile->measured_ranks)
            value = document ? part->build_from(report, document) : part->build(report);
        json_object_set_new(page, part->name, value ? value : json_null());
    }
}

json_t *page_document(struct report *report)
{
    json_t *page = json_object();
    json_put_text(page, "version", SONDE_VERSION);
    put_focus(report, page);
    report_prepare(report);
    put_parts(report, NULL, page);
    json_t *document = job_document(report);
    put_parts(report, document, page);
    json_object_set_new(document, "page", page);
    return document;
}

int page_write(const json_t *document, FILE *out, struct error *err)
{
    const char *page = web_bundle_report.page;
    const char *mark = page ? strstr(page, WEB_BUNDLE_DATA_MARK) : NULL;
    if (!mark)
        return error_set(err, WEB_BUNDLE_MISSING);
    fwrite(page, 1, (size_t)(mark - page), out);
    script_data_write(document, out);
    fputs(mark + strlen(WEB_BUNDLE_DATA_MARK), out);
    return 0;
}

json_t *page_rounded(double number)
{
    if (number == 0)
        return json_integer(0);
    double scale = pow(10, 3 - floor(log10(fabs(number))));
    return json_out_number(round(number * scale) / scale);
}
