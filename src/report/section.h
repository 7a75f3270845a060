/* One topic of the report, in every format.
 *
 * A file section_NAME.c below src/report that defines `const struct section section_NAME` is found
 * by its name. Hooks render the results of analysis_get(report->analysis, ...); each is optional.
 * report/render.h has what they share. */
#ifndef SONDE_REPORT_SECTION_H
#define SONDE_REPORT_SECTION_H

#include "base/csv_out.h"
#include "report/report.h"

struct section {
    const char *name; /* its key in the JSON document, and its name for --section */

    /* 0 run, 100 verdict, 200 findings, 300 unfinished, 400 time, 500 efficiency, 700 mpi,
     * 800 sites, 900 sizes, 1000 collectives, 1100 peers, 1200 regions, 1300 usage, 1400 by_node,
     * 1500 by_rank, 1600 series, 1700 steps, 9000 not_measured. */
    int order;

    /* Why there is no data, or NULL if there is some. With a reason, no other hook is called, the
     * section's key is null, and the reason is listed as not measured, unless the recording has
     * its own gap of that name. */
    const char *(*missing)(struct report *report);

    /* Calls report_gap for each part of the section that was not measured. */
    void (*gaps)(struct report *report);

    /* Each starts with render_heading if it prints anything. */
    void (*text)(struct report *report, FILE *out);
    void (*node_text)(struct report *report, FILE *out); /* for report->node */
    void (*rank_text)(struct report *report, FILE *out); /* for report->options.rank */

    /* The summary has one screen for all sections: most print nothing, or a line that matters. */
    void (*summary)(struct report *report, FILE *out);

    /* Sets its key in `document`, and may add to what earlier sections made. */
    void (*json)(struct report *report, json_t *document);

    /* Its JSON needs neither sync time nor an earlier section's, so it is made while sync time is
     * worked out. */
    bool early;
    /* One table, with its header. Nothing is cut. */
    void (*csv)(struct report *report, struct csv_out *csv);
};

/* NULL if there is none of that name. */
const struct section *report_section(const struct report *report, const char *name);

/* Whether the options' list of sections has this one. */
bool report_asks_for(const struct report *report, const char *name);

/* The section's `missing` hook, if it has one. */
const char *report_missing(struct report *report, const struct section *section);

/* `missing` hooks for sections that need a measured rank, or MPI calls. */
const char *report_needs_ranks(struct report *report);
const char *report_needs_mpi(struct report *report);

/* Fills report->gaps from the recording and from every section. */
void report_gaps(struct report *report);
void report_gap(struct report *report, const char *what, const char *why_format, ...)
    __attribute__((format(printf, 3, 4)));

/* How many of a list's `total` items to show: `most`, unless the options ask for all. A cut is
 * noted under `what`, which must outlive the report, in the JSON document's "cut". */
size_t report_limit(struct report *report, const char *what, size_t total, size_t most);

#endif
