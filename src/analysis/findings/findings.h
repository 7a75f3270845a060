/* What is worth doing about a run, ranked by the time that it could save.
 *
 * A file rule_NAME.c below src/analysis that defines `const struct rule rule_NAME` is found by its
 * name. A rule adds whatever it finds; the threshold and the order are applied here. */
#ifndef SONDE_ANALYSIS_FINDINGS_FINDINGS_H
#define SONDE_ANALYSIS_FINDINGS_FINDINGS_H

#include "analysis/analysis.h"

enum finding_relevance {
    FINDING_IF_COSTLY = 0, /* silent below 1% of the run */
    FINDING_ALWAYS, /* shown whatever it saves, such as a node close to running out of memory */
    FINDING_URGENT, /* shown before all others, such as a stuck job */
};

/* The `char *` fields are sentences from xformat, and pass to findings_add. */
struct finding {
    const char *code;    /* stable, as in "uneven-computation" */
    const char *section; /* the name of the report's section that shows it */
    double seconds;      /* of wall time that it could save; NaN if there is no telling */
    enum finding_relevance relevance;
    char *text; /* names the function, call, file, rank or host */
    char *evidence;
    char *next_step;

    /* Optional, as in "I/O-bound". It becomes the verdict's headline, with `text` for the
     * explanation, if this finding comes first and is urgent or large: see verdict.c. */
    const char *headline;

    /* Optional: the codes, separated by spaces, of findings that would cause this one. If one is
     * found, this one comes after it, or else keeps only the seconds that they do not cover. */
    const char *follows;

    /* Set with the order: the code of the finding that counts the same seconds, or NULL. */
    const char *cause;
    unsigned depth; /* how many causes lie behind it */
};

struct findings {
    VEC(struct finding) list;
    double threshold; /* seconds: a rule may skip work that cannot reach it */
};

struct rule {
    void (*check)(struct analysis_context *context, struct findings *findings);
};

/* Rules run only on a profile with at least one measured rank. */
extern const struct analysis findings_analysis; /* gives struct findings */

/* If it can, starts sync time on another thread, and meanwhile runs the other analyses that the
 * rules need. A caller with more work that needs no sync time does that next, if it gets true. */
bool findings_prepare(struct analysis_context *context);

void findings_add(struct findings *findings, struct finding finding);

/* The two ends of findings_analysis, for testing a rule alone. */
struct findings *findings_from(struct analysis_context *context, const struct rule *const *rules);
void findings_destroy(struct findings *findings);

#endif
