/* The report as one self-contained web page. */
#include "report/page/page.h"

static int write_html(struct report *report, FILE *out, struct error *err)
{
    return page_write(report_keep(report, page_document(report)), out, err);
}

const struct report_format format_html = {.name = "html", .write = write_html};
