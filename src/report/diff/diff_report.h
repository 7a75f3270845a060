/* The forms in which the difference between two runs can be written.
 *
 * A file diff_format_NAME.c below src/report that defines `const struct diff_format
 * diff_format_NAME` is found by its name. */
#ifndef SONDE_REPORT_DIFF_DIFF_REPORT_H
#define SONDE_REPORT_DIFF_DIFF_REPORT_H

#include "analysis/diff/diff.h"

#include <jansson.h>
#include <stdio.h>

struct diff_format {
    const char *name;

    /* Without `all`, a format for people may cut long lists. */
    int (*write)(const struct diff *diff, bool all, FILE *out, struct error *err);
};

/* On failure, the message lists the formats. */
const struct diff_format *diff_format_find(const char *name, struct error *err);

/* The JSON document, which the caller releases with json_decref. */
json_t *diff_document(const struct diff *diff);

/* The difference in a sentence or two, which the caller frees. */
char *diff_sentence(const struct diff *diff);

#endif
