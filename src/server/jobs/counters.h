/* The counters that users choose from, each computed from a sample. */
#ifndef SONDE_SERVER_JOBS_COUNTERS_H
#define SONDE_SERVER_JOBS_COUNTERS_H

#include "server/jobs/sample.h"

#include <jansson.h>

enum counter_scope {
    SCOPE_JOB = 1,
    SCOPE_NODE = 2,
};

/* In place of a quantity to divide by. */
enum {
    PER_SECOND = -1,
    AS_TOTAL = -2, /* nothing, or the seconds where a rate is wanted */
};

struct counter {
    const char *name, *title, *unit;
    enum quantity_id quantity;
    int divisor;
};

extern const struct counter counters[]; /* ends with a NULL name */

const struct counter *counter_find(const char *name);
enum counter_scope counter_scope(const struct counter *counter);

/* NaN where it was not measured. */
double counter_value(const struct counter *counter, const struct sample *sample, bool rate);

/* Sets in `object`, which it returns, every counter of one scope. */
json_t *counters_json(json_t *object, enum counter_scope scope, const struct sample *sample,
                      bool rate);

#endif
