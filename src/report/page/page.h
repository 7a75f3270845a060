/* What feeds the report's web page: the JSON report, and under "page" what only charts need.
 *
 * A file page_part_NAME.c below src/report that defines `const struct page_part page_part_NAME` is
 * found by its name. A part's size must not grow with the run's: aggregate. */
#ifndef SONDE_REPORT_PAGE_PAGE_H
#define SONDE_REPORT_PAGE_PAGE_H

#include "report/report.h"

struct page_part {
    const char *name; /* its key under "page" */

    /* One of these gives a new value, or NULL without data. Neither is called for a run with no
     * measured rank. `build` runs while sync time is worked out, and should not need it. */
    json_t *(*build)(struct report *report);
    json_t *(*build_from)(struct report *report, const json_t *document); /* the finished report */
};

/* report_document with "page" added. The caller releases it with json_decref. */
json_t *page_document(struct report *report);

/* Writes one self-contained file that draws `document`. */
int page_write(const json_t *document, FILE *out, struct error *err);

/* A number with the four digits that a chart can use, or null if it is not finite. */
json_t *page_rounded(double number);

#endif
