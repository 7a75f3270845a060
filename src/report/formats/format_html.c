/* The report as one self-contained web page. */
#include "report/page/page.h"

static int write_html(struct report *report, FILE *out, struct error *err)
{
    json_t *document = page_document(report);
    int result = page_write(document, out, err);
    json_decref(document);
    return result;
}

const struct report_format format_html = {.name = "html", .write = write_html};
