/* A source of rows. Each file named source_NAME.c defines `const struct source source_NAME`, and
 * the build finds it. Every hook is optional, runs in the agent's one loop, and must not block.
 *
 * To write rows, see agent/recording.h; for a process's records, times, regions and places,
 * agent/process.h; to watch a descriptor, agent/loop.h. */
#ifndef SONDE_AGENT_SOURCE_H
#define SONDE_AGENT_SOURCE_H

#include "agent/process.h"
#include "agent/recording.h"

struct source {
    /* The kinds of live record that `record` is given: from `first_kind`, and below `end_kind`. */
    unsigned first_kind, end_kind;

    /* Returns the source's state for one recording; without this hook, that is the recording
     * itself. Name the tables that define ids here, with frame_writer_order. */
    void *(*create)(struct recording *recording);

    /* Samples the node: each interval, after the processes, and once more with `last` set. */
    void (*sample)(void *state, bool last);
    void (*destroy)(void *state);

    /* Returns the source's state for one process, which the hooks below get as `own`, or NULL to
     * leave the process alone. After an exec, `before` is the earlier image's, not yet ended. */
    void *(*attach)(void *state, struct process *process, void *before);

    /* A record has been published. Check its size with record_view. */
    void (*record)(void *own, struct record *record);

    /* Takes what waits in rings: before each `drain`, at least every two seconds whatever the
     * interval, and when asked for with process_collect_within. */
    void (*collect)(void *own);

    /* Writes what has changed: each interval, on request, and once `process->row.ended` is set. */
    void (*drain)(void *own);

    /* Follows the last `drain`, and frees `own`. The segment can still be read. */
    void (*ended)(void *own);
};

/* By file name, ending with NULL. */
extern const struct source *const agent_sources[];

#endif
