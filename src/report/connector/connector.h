/* Turns frames into the messages of the Darshan-LDMS connector, as the frames come.
 *
 * Memory grows with the files of live processes, not with the number of events. */
#ifndef SONDE_REPORT_CONNECTOR_CONNECTOR_H
#define SONDE_REPORT_CONNECTOR_CONNECTOR_H

#include "profile/part.h"
#include "record/io_terms.h"

#include <stdio.h>

/* The connector's keys. A number that does not apply is -1; times are in ns. */
struct connector_message {
    bool names_file; /* the type MET, for an open. In MOD, `exe` and `file` are not sent */
    const char *exe, *host, *file, *module, *op;
    int64_t uid, job_id, rank, record_id;
    int64_t max_byte, switches, flushes, cnt;
    int64_t pt_sel, irreg_hslab, reg_hslab, ndims, npoints, off, len;
    int64_t start, dur, total, timestamp;
};

/* The message is valid during the call. */
typedef void connector_sink(void *state, const struct connector_message *message);

struct connector;

struct connector *connector_create(connector_sink *sink, void *state);
void connector_destroy(struct connector *connector);

/* Takes a frame of any stream, each stream's in order; one that comes again is passed over. The
 * messages are of every process, with the rank that it has at the time. */
void connector_add_frame(struct connector *connector, const struct frame *frame);

/* Takes only the user and job ids from a frame. They are in the launching node's stream alone, so
 * a reader of several streams can look ahead for them. */
void connector_add_facts(struct connector *connector, const struct frame *frame);

/* Instead of frames: sends the events that a profile selects, with its ranks. */
int connector_add_profile(struct connector *connector, const struct profile *profile,
                          struct error *err);

/* Operations that gave no message. */
struct connector_omissions {
    uint64_t folded;
    uint64_t without_op; /* seeks, stats, failed calls and so on, for which the format has no op */
};

struct connector_omissions connector_omissions(const struct connector *connector);

/* message.c. Each appends one line, with its newline. The JSON is valid for any path. */
void connector_format_json(struct buffer *line, const struct connector_message *message);
void connector_format_csv(struct buffer *line, const struct connector_message *message);

/* The LDMS store's header line, with its newline. */
extern const char connector_csv_header[];

#endif
