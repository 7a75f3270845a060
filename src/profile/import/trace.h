/* What the readers of traces gather, and the writer takes. Private to this folder. */
#ifndef SONDE_PROFILE_IMPORT_TRACE_H
#define SONDE_PROFILE_IMPORT_TRACE_H

#include "base/line_reader.h"
#include "base/names.h"
#include "base/progress.h"
#include "profile/import/import.h"
#include "record/io_terms.h"

/* Seconds beyond this, in the year 2100, are no time. */
#define IMPORT_LATEST_SECONDS 4.1e9

/* The connector's modules: the layers, with HDF5's datasets apart from its files. */
enum {
    MODULE_DATASET = IO_LAYERS
};

/* Text is kept in import.texts, so equal texts are equal pointers. */
struct trace_job {
    const char *id, *uid, *exe; /* "" if unknown */
    bool is_dxt;
    int32_t ranks;          /* 0: as many as are seen */
    int64_t started, ended; /* 0: as the events say */
    bool lacks_date;        /* times count from an arbitrary start */
    bool is_cut;            /* Darshan ran out of room for it */
    bool has_fine_times;    /* some timestamp has a fraction */
    double mean_start;      /* the program's, in seconds, as `starts` events put it */
    size_t starts;
    size_t unnamed, guessed; /* events without a file, and with several to choose from */
};

struct trace_file {
    const char *path, *dataset, *mount, *fs_type;
    unsigned module;
    int32_t ndims;
    int64_t points;
};

struct trace_event {
    int64_t began, ns, offset, length;
    int64_t start; /* ns from the program's start */
    const char *host;
    const char *record; /* the connector's record_id, or NULL */
    uint32_t job;
    uint32_t file; /* INDEX_NONE until its record is looked up */
    uint32_t order;
    uint32_t shape; /* from 1, or 0 */
    int32_t rank;
    uint32_t thread;
    uint16_t flags;
    uint8_t module, op;
    bool names_only; /* an open that never happened */
    bool relative;   /* `began` has whole seconds only, and `start` is known */
};

/* What a message says of an HDF5 dataset. */
struct trace_shape {
    int32_t ndims;
    int64_t points;
    int64_t selections[3]; /* running counts: points, regular and irregular hyperslabs */
};

struct import {
    import_complaint *complain;
    void *state;
    size_t bad_lines;
    struct progress progress; /* of the reading or writing at hand */
    struct names texts;
    struct index job_index, file_index, inputs;
    VEC(struct trace_job) jobs;
    VEC(struct trace_file) files;
    VEC(struct trace_event) events;
    VEC(struct trace_shape) shapes;
};

/* import.c. `copy` tells apart jobs that share an id. */
uint32_t import_job(struct import *import, const char *id, uint64_t copy);
uint32_t import_file(struct import *import, unsigned module, const char *path, const char *dataset);
void import_add(struct import *import, struct trace_event event);
void import_reject(struct import *import, const struct error *problem);

static inline const char *import_keep(struct import *import, const char *text)
{
    return names_keep(&import->texts, text);
}

/* Each reads all that is left of `lines`. */
int import_read_json(struct import *import, struct line_reader *lines, struct error *err);
int import_read_csv(struct import *import, struct line_reader *lines, struct error *err);
int import_read_dxt(struct import *import, struct line_reader *lines, struct error *err);

/* resolve.c: gives every event its absolute time, its file and its flags; then sorts them by job,
 * host and end. */
void import_resolve(struct import *import);

#endif
