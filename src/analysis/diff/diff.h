/* What changed from one run to another.
 *
 * A file diff_part_NAME.c below src/analysis that defines `const struct diff_part diff_part_NAME`
 * is found by its name. It lists one run's figures by name; matching the two runs happens here. */
#ifndef SONDE_ANALYSIS_DIFF_DIFF_H
#define SONDE_ANALYSIS_DIFF_DIFF_H

#include "analysis/analysis.h"

enum diff_side {
    DIFF_BEFORE,
    DIFF_AFTER,
    DIFF_SIDES,
};

static inline const char *diff_letter(enum diff_side side)
{
    return side == DIFF_BEFORE ? "A" : "B";
}

enum diff_unit {
    DIFF_SECONDS, /* the mean over ranks, so that runs of different sizes compare as wall time */
    DIFF_BYTES,
    DIFF_MEMORY, /* bytes too, which people read in powers of 1024 */
    DIFF_COUNT,
    DIFF_FRACTION,
};

/* A value is NaN where it was not measured, and 0 where that run was measured and has none. */
struct diff_row {
    const char *name;
    enum diff_unit unit;
    double values[DIFF_SIDES];
    double change; /* after - before */
};

struct diff_table {
    const struct diff_part *part;
    VEC(struct diff_row) rows;
    bool measured[DIFF_SIDES];

    void *notes[DIFF_SIDES]; /* from the part's `note`; NULL where not measured */
    enum diff_side side;     /* private, like `names` */
    struct names names;
};

struct diff;

struct diff_part {
    const char *name;  /* its key in the JSON document */
    const char *title; /* its heading */
    int order;         /* 100 time, 200 functions, 300 calls, 400 sites, 500 regions, 900 totals */
    bool ranked;       /* the largest change first; otherwise in the order of diff_put */
    bool explains;     /* its rows, in seconds, may be named as the largest change of all */

    /* Calls diff_put for one run. False if that run has no such measurement. */
    bool (*collect)(struct analysis_context *run, struct diff_table *table);

    /* Optional, all three or none. A run is gone by the time that both are compared, so `note`
     * keeps what `explain` needs of one. That gives a sentence from xformat on why the time
     * changed, or NULL; it is called if both runs were measured. */
    void *(*note)(struct analysis_context *run);
    char *(*explain)(const struct diff *diff, const void *slower, const void *faster);
    void (*forget)(void *note);
};

/* Copies `name`. Values put under the same name add up. */
void diff_put(struct diff_table *table, const char *name, enum diff_unit unit, double value);

struct diff_finding {
    const char *code, *text;
};

/* What is kept of a run besides its rows. */
struct diff_run {
    const char *name, *verdict;
    const char *command, *program; /* NULL if no process was recorded */
    const char *caution;           /* NULL if its times can be taken as they stand */
    int32_t ranks;
    size_t nodes;
    bool complete;
    VEC(struct diff_finding) findings;
};

struct diff {
    struct diff_run runs[DIFF_SIDES];
    struct diff_row elapsed; /* of the longest rank, start-up aside */
    double percent;          /* its change; NaN if the first run took no time */
    double speedup;          /* before / after */
    double scaling;          /* speedup / the growth in ranks; NaN for equal numbers of ranks */

    /* The function, call or file that moved most in the direction of `elapsed`, or NULL. */
    const struct diff_row *largest;
    VEC(struct diff_table) tables; /* in order */
    VEC(char *) explanations;
    VEC(char *) cautions; /* why the comparison may mislead */

    struct names texts; /* private */
};

struct diff *diff_create(void);
void diff_destroy(struct diff *diff);

/* Copies what it needs, so that only one run has to be in memory at a time. */
void diff_add_run(struct diff *diff, enum diff_side side, struct analysis_context *run);

/* Compares the two, once both were added. */
void diff_finish(struct diff *diff);

/* The change as a percentage of the first value, or NaN. */
double diff_percent(const struct diff_row *row);

#endif
