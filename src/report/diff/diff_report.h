/* The forms in which the difference between two runs can be written.
 *
 * A file diff_format_NAME.c below src/report that defines `const struct diff_format
 * diff_format_NAME` is found by its name. */
#ifndef SONDE_REPORT_DIFF_DIFF_REPORT_H
#define SONDE_REPORT_DIFF_DIFF_REPORT_H

#include "analysis/diff/diff.h"

#include <jansson.h>
#include <stdio.h>

struct diff_request {
    const struct diff *diff;
    json_t *reports; /* an array of what the format's `describe` gave for each run */
    bool all;        /* without it, a format for people may cut long lists */
};

struct diff_format {
    const char *name;
    /* Optional: a new value with what it shows of one run, while that is still in memory. */
    json_t *(*describe)(struct analysis_context *run);
    int (*write)(const struct diff_request *request, FILE *out, struct error *err);
};

/* NULL if there is none of that name. */
const struct diff_format *diff_format_find(const char *name);

/* The JSON document, which the caller releases with json_decref. */
json_t *diff_document(const struct diff *diff);

/* The difference in a sentence or two, which the caller frees. */
char *diff_sentence(const struct diff *diff);

#endif
