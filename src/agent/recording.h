/* One run as one node records it: its processes, its stream of frames and its schedule. */
#ifndef SONDE_AGENT_RECORDING_H
#define SONDE_AGENT_RECORDING_H

#include "agent/clock.h"
#include "agent/loop.h"
#include "base/names.h"
#include "base/settings.h"
#include "record/frame.h"
#include "record/rows.h"

#include <limits.h>

enum {
    RECORDING_RECENT = 4096
};

struct courier;
struct process;
struct symbols;

struct recording {
    /* For sources and sinks to use. */
    struct loop *loop;
    const struct settings *settings;
    const char *folder; /* NULL in the node's service, which has no processes */
    const char *root;   /* where proc/ and sys/ are */
    char host[HOST_NAME_MAX + 1];
    struct node_clock clock;
    uint64_t stream;
    struct frame_writer *writer;
    const struct node_row *node;
    struct courier *courier; /* to the server, or NULL. The service sets its own */
    const char *label;       /* for the courier */
    struct symbols *symbols;
    int64_t interval;                /* as it is now, in ns */
    VEC(struct process *) processes; /* those not yet ended, oldest first */

    /* The rest is private to recording.c and process.c. Deadlines are on CLOCK_MONOTONIC. */
    VEC(void *) sources, sinks; /* their states, in the registries' order */
    int64_t next_drain, next_write, next_publish, next_poll;
    int64_t imposed_interval;
    uint32_t process_count;
    uint32_t killed_count; /* processes that ended without exit() or exec */
    struct recent_process {
        int32_t pid;
        uint32_t id;
        int64_t ended;
    } recent[RECORDING_RECENT]; /* the latest process with each pid, modulo the size */
    struct names region_names, node_gaps;
    struct index regions; /* by parent and name */
    struct buffer frames;
};

/* The arguments must outlive the result. */
struct recording *recording_create(struct loop *loop, const char *folder,
                                   const struct settings *settings);

/* Ends any process that is left, and writes the last frame with its end row. */
void recording_finish(struct recording *recording, const char *reason);
void recording_destroy(struct recording *recording);

/* Adds a row to the next frame. */
void recording_add(struct recording *recording, const struct table_kind *kind, const void *row);

/* Says that something was not measured on this node. Repeats are left out. */
void recording_gap(struct recording *recording, const char *what, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Takes a segment's descriptor from process `pid`, which is 0 if it cannot be seen from here.
 * Returns NULL, with a gap row, if the segment is refused. */
struct process *recording_attach(struct recording *recording, int pid, int fd);

/* The live process with this pid, or NULL. */
struct process *recording_find(const struct recording *recording, int pid);

/* Drains every process and samples the node. recording_write then sends the rows on. */
void recording_drain(struct recording *recording);
void recording_write(struct recording *recording);

/* Uses the interval that a server asks for, or with 0 the recording's own again. */
void recording_impose_interval(struct recording *recording, double seconds);

/* A name for another stream. */
uint64_t recording_new_stream(const struct recording *recording);

/* Has the rows written shortly, with whatever else comes meanwhile. */
void recording_write_soon(struct recording *recording);

/* Has the sinks make what was written visible to other nodes, at the next recording_advance. */
void recording_publish_soon(struct recording *recording);

/* Ends the processes that have gone and does what is due. Returns the next deadline. */
int64_t recording_advance(struct recording *recording);

/* errno of the first failure to deliver frames, or 0. */
int recording_error(const struct recording *recording);

#endif
