/* The report as a JSON document. */
#include "base/json_out.h"
#include "report/section.h"

json_t *report_document(struct report *report)
{
    json_t *document = json_out_document();
    report->cuts.count = 0;
    report_prepare(report);
    VEC_FOR (item, &report->sections) {
        const struct section *section = *item;
        if (report_missing(report, section))
            json_put_null(document, section->name);
        else if (section->json)
            section->json(report, document);
    }

    json_t *cuts = json_put_array(document, "cut");
    VEC_FOR (cut, &report->cuts) {
        json_t *entry = json_push_object(cuts);
        json_put_text(entry, "what", cut->what);
        json_put_count(entry, "shown", cut->shown);
        json_put_count(entry, "total", cut->total);
    }
    return document;
}

static int write_json(struct report *report, FILE *out, struct error *err)
{
    json_t *document = report_document(report);
    int result = json_out_write(document, out, err);
    json_decref(document);
    return result;
}

const struct report_format format_json = {.name = "json", .write = write_json};
