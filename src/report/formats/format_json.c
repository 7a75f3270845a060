/* The report as a JSON document. */
#include "base/json_out.h"
#include "base/memory.h"
#include "report/section.h"

#include <stdlib.h>

static void put_section(struct report *report, const struct section *section, json_t *document)
{
    if (report_missing(report, section))
        json_put_null(document, section->name);
    else if (section->json)
        section->json(report, document);
}

json_t *report_document(struct report *report)
{
    json_t *document = json_out_document();
    report->cuts.count = 0;
    report_prepare(report);
    json_t **early = (json_t **)xcalloc(report->sections.count, sizeof(json_t *));
    for (size_t i = 0; i < report->sections.count; i++) {
        if (report->sections.items[i]->early) {
            early[i] = json_object();
            put_section(report, report->sections.items[i], early[i]);
        }
    }
    for (size_t i = 0; i < report->sections.count; i++) {
        if (early[i])
            json_object_update(document, early[i]);
        else
            put_section(report, report->sections.items[i], document);
        json_decref(early[i]);
    }
    free((void *)early);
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
    return json_out_write(report_keep(report, report_document(report)), out, err);
}

const struct report_format format_json = {.name = "json", .write = write_json};
