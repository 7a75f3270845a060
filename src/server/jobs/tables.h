/* The server's tables in the store, each with its records' name, at and id, and then their value.
 */
#ifndef SONDE_SERVER_JOBS_TABLES_H
#define SONDE_SERVER_JOBS_TABLES_H

#include "store/store.h"

#define TABLE_FRAMES "frames"     /* job, sequence, stream: the frame as it came */
#define TABLE_STREAMS "streams"   /* job, source, stream: what its frames came to */
#define TABLE_CALENDAR "calendar" /* "", an hour in which it ran, job */
#define TABLE_ARRIVALS "arrivals" /* "", when a stream of it was first heard, job */
#define TABLE_REPORTS "reports"   /* job: its report, kept when its frames expire */
#define TABLE_SETTINGS "settings" /* name: a number, as text */
#define TABLE_ACCESS "access"     /* "users" or "tokens", a hash in two halves: JSON */
#define TABLE_SESSIONS "sessions" /* "sessions", a hash in two halves: JSON */
#define TABLE_ALERTS "alerts"     /* "resolved", when, alert: JSON */
#define TABLE_NOTICES "notices"   /* "", when, alert: JSON for the webhook */
#define TABLE_FIRING "firing"     /* "firing": JSON */

/* Samples are kept at three widths of time, each in a table of job, start of the span, stream. */
enum {
    TIERS = 3
};

struct tier {
    const char *table;
    int64_t width;
    const char *keep; /* the setting that says for how long */
};

extern const struct tier tiers[TIERS];

/* A number in TABLE_SETTINGS; `*value` is left alone if there is none. */
int stored_number(struct store *store, const char *name, int64_t *value, struct error *err);
int stored_number_set(struct store *store, const char *name, int64_t value, struct error *err);

#define NUMBER_INTERVAL "interval"             /* ns; 0 leaves it to the agents */
#define NUMBER_FRAMES_EXPIRED "frames_expired" /* those written before then are gone */
#define NUMBER_NEXT_NOTICE "next_notice"       /* earlier ones have been posted */
#define NUMBER_LAST_TRIED "last_tried"

int tables_migrate(struct store *store, struct error *err);

#endif
