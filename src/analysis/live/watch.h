/* The present state of a run's ranks, kept up by reading only what its files have gained. */
#ifndef SONDE_ANALYSIS_LIVE_WATCH_H
#define SONDE_ANALYSIS_LIVE_WATCH_H

#include "base/error.h"
#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

enum watch_state {
    WATCH_RUNNING,
    WATCH_FINISHED,
    WATCH_ENDED,  /* without finishing */
    WATCH_SILENT, /* its node has written nothing for some intervals */
};

/* A rank, or the sum of a node's. Rates are over the last interval, or over the whole life of a
 * rank that has ended. NaN is "not measured". */
struct watch_row {
    int32_t rank;  /* a node's lowest */
    int32_t ranks; /* that the row covers */
    const char *host;
    enum watch_state state;
    double cpu;       /* in cores */
    double mpi_share; /* from 0 to 1; a node's mean */
    double resident_bytes;
    double sent_rate, received_rate, call_rate;
    const char *call;    /* in progress, the longest of a node; or NULL */
    const char *place;   /* of that call; may be "" */
    double call_seconds; /* NaN without one */
};

typedef VEC(struct watch_row) watch_rows;

/* The step that started last. Valid until the next watch_update. */
struct watch_view {
    const char *command;
    int32_t rank_count;
    double seconds; /* that it has run */
    bool running;
    size_t damaged; /* stretches of files that were skipped */
    watch_rows ranks, nodes;
};

struct watch;

/* Fails if `path` is no folder or file. A folder may still be empty. */
struct watch *watch_open(const char *path, struct error *err);
void watch_close(struct watch *watch);

/* `now` is in ns since the epoch. The caller may reorder the rows. */
struct watch_view *watch_update(struct watch *watch, int64_t now, struct error *err);

#endif
