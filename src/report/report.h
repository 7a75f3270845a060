/* A report on one profile, and the formats that it can be written in.
 *
 * A file format_NAME.c below src/report that defines `const struct report_format format_NAME` is
 * found by its name. Sections are described in report/section.h. */
#ifndef SONDE_REPORT_REPORT_H
#define SONDE_REPORT_REPORT_H

#include "analysis/analysis.h"

#include <jansson.h>
#include <stdio.h>

enum report_view {
    VIEW_JOB = 0,
    VIEW_NODES,
    VIEW_RANKS,
    VIEW_NODE, /* the one named by `node` */
    VIEW_RANK, /* the one numbered `rank` */
};

/* Zeroed options give the whole job, with long lists cut. */
struct report_options {
    enum report_view view;
    const char *node;
    int32_t rank;
    const char *section;             /* only these, as in "mpi,sites"; for text and CSV */
    bool all;                        /* cut nothing */
    const struct settings *settings; /* the command's, for analyses and sections; may be NULL */
};

struct report_gap {
    const char *what, *why;
};

struct report_cut {
    const char *what;
    size_t shown, total;
};

struct report {
    const struct profile *profile;
    struct analysis_context *analysis;
    struct report_options options;
    uint32_t node; /* in VIEW_NODE and VIEW_RANK; else INDEX_NONE */
    bool for_page; /* the JSON may leave out rows that only scripts can use */

    VEC(const struct section *) sections; /* all of them, in order */
    VEC(struct report_gap) gaps;          /* see report_gaps */
    VEC(struct report_cut) cuts;          /* see report_limit */
    struct names texts;
    json_t *kept; /* see report_keep */
};

/* `profile` and what `options` (or NULL) points to must outlive the report. Fails if the options
 * name a node, rank or section that there is not. */
struct report *report_create(const struct profile *profile, const struct report_options *options,
                             struct error *err);
void report_destroy(struct report *report);

/* Fails if a name in a list such as "mpi,sites" is no section's. It needs no profile. */
int report_check_sections(const char *sections, struct error *err);

/* For one about to write every section: runs the longest analyses side by side, if it can. */
void report_prepare(struct report *report);

/* The JSON document, which the caller releases with json_decref. */
json_t *report_document(struct report *report);

/* Takes a document until the next one or the report's end, which a command need not wait for. */
const json_t *report_keep(struct report *report, json_t *document);

void report_print(struct report *report, FILE *out);
void report_print_summary(struct report *report, FILE *out);

struct report_format {
    const char *name;
    int (*write)(struct report *report, FILE *out, struct error *err);
};

/* NULL if there is none of that name. */
const struct report_format *report_format_find(const char *name);

#endif
