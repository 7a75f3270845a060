/* The formats of `sonde export`, which give recorded data to other programs.
 *
 * A file export_NAME.c below src/report that defines `const struct export_format export_NAME` is
 * found by its name. It can add options of its own as settings in src/base/settings/. */
#ifndef SONDE_REPORT_EXPORT_H
#define SONDE_REPORT_EXPORT_H

#include "analysis/analysis.h"

#include <stdio.h>

struct export_request {
    const char *run; /* the folder */
    struct profile_options selection;
    const struct settings *settings; /* may be NULL */
    FILE *out;
    FILE *notes; /* for a line on each thing that the output lacks */
};

struct export_format {
    const char *name;

    /* `context` has the profile that the request selects. */
    int (*write)(const struct export_request *request, struct analysis_context *context,
                 struct error *err);

    /* Optional, for --follow: reads the run itself, and writes until the run ends. */
    int (*follow)(const struct export_request *request, struct error *err);
};

/* NULL if there is none of that name. */
const struct export_format *export_format_find(const char *name);

#endif
