/* What the frames of one node's file have said so far about its processes. */
#ifndef SONDE_ANALYSIS_LIVE_TAIL_H
#define SONDE_ANALYSIS_LIVE_TAIL_H

#include "record/rows.h"
#include "record/run_folder.h"

/* NaN where no row gave a figure. */
struct tail_counts {
    double seconds, cpu, mpi, calls, sent, received;
};

struct tail_process {
    struct process_row row; /* its text is the tail's own; `library` and `cpus` are not kept */
    const char *host;
    uint64_t stream;
    int64_t seen; /* the time of the last frame that held it */
    double resident_bytes;
    struct tail_counts last, total;
    const char *call, *place; /* in progress, the longest among its threads; or NULL */
    double call_seconds;

    /* Private. Time in calls in progress, which a later row counts again once they end. */
    double open_before, open;
};

struct tail_site {
    const char *call, *place;
    uint32_t family;
};

struct tail {
    struct run_file *file;
    const char *host;
    int64_t interval; /* ns */
    int64_t time;     /* of the last frame */
    size_t damaged;
    VEC(struct tail_process) processes;

    /* Private. Keys are a stream and an id. */
    struct index process_ids, site_ids, symbol_ids;
    VEC(struct tail_site) sites;
    VEC(const char *) symbols;
    struct names texts;
};

/* Reads the frames that `tail->file` has gained. */
void tail_read(struct tail *tail);

/* Closes the file too. */
void tail_clear(struct tail *tail);

#endif
