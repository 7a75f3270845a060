/* What is wrong with a fabric's links. */
#ifndef SONDE_FABRIC_RULES_H
#define SONDE_FABRIC_RULES_H

#include "fabric/join.h"

enum fabric_finding_kind {
    FINDING_LINK_DOWN,
    FINDING_LINK_FLAPPING,
    FINDING_LINK_ERRORS,
    FINDING_LINK_CONGESTED,
    FINDING_LINK_SLOW,
};

/* A finding is the same one as before if its kind, guid[0] and port[0] are. */
struct fabric_finding {
    enum fabric_finding_kind kind;
    uint64_t guid[2]; /* both ends. First: the sender if congested, the counting port for errors */
    uint8_t port[2];
    double value; /* seconds down, times down, errors, load, or the share of its proper rate */
    char *job;    /* the name of the job that causes congestion, or NULL */
    char *text;   /* names both ends */
};

typedef VEC(struct fabric_finding) fabric_findings;

void fabric_findings_clear(fabric_findings *findings);

/* "link-down", "link-flapping", "link-errors", "link-congested", "link-slow". */
const char *fabric_finding_code(enum fabric_finding_kind kind);

struct fabric_thresholds {
    double load;        /* congested from this share of the link's rate */
    double wait_rate;   /* or from this many wait ticks a second */
    double errors;      /* rising from this many within the window */
    double flaps;       /* flapping from this many times down within the window */
    double window;      /* seconds */
    double forget_down; /* seconds after which a link that is down is taken as removed */
};

extern const struct fabric_thresholds fabric_default_thresholds;

/* Remembers each link's past: that it was there, its best rate, its errors and its falls. */
struct fabric_rules;

struct fabric_rules *fabric_rules_create(const struct fabric_thresholds *thresholds);
void fabric_rules_destroy(struct fabric_rules *rules);

/* Call it for each new topology and each new usage, in order of time; each usage only once.
 * Appends all that is wrong at `time_ns`, by kind and then worst first. `usage` and `join` belong
 * to `fabric`, and may be NULL; congestion is found only with a usage. */
void fabric_rules_check(struct fabric_rules *rules, int64_t time_ns, const struct fabric *fabric,
                        const struct fabric_usage *usage, const struct fabric_join *join,
                        fabric_findings *findings);

#endif
