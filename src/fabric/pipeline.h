/* Runs many queries with a bounded number in flight, each with a time limit and retries. */
#ifndef SONDE_FABRIC_PIPELINE_H
#define SONDE_FABRIC_PIPELINE_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum {
    PIPELINE_MOST_WINDOW = 128
};

enum pipeline_event {
    PIPELINE_FAILED = -1, /* with a message; nothing more can be received */
    PIPELINE_NOTHING,
    PIPELINE_REPLY,
    PIPELINE_LOST, /* word that no reply will come */
};

struct pipeline {
    int window, timeout_ms, retries;
    uint32_t serial; /* keeps a late reply from being taken for a later query's */

    /* `id` is never 0, and comes back with the reply. */
    int (*send)(void *state, size_t query, uint32_t id, struct error *err);
    enum pipeline_event (*receive)(void *state, int wait_ms, uint32_t *id, struct error *err);

    /* The reply just received answers this query. Called at most once for each. */
    void (*take)(void *state, size_t query);
};

/* Runs queries 0 to `count` - 1, in that order. One that is never answered is no failure. */
int pipeline_run(struct pipeline *pipeline, size_t count, void *state, struct error *err);

#endif
