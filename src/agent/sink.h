/* Where frames go. Each file named sink_NAME.c defines `const struct sink sink_NAME`, and the build
 * finds it. A sink keeps its own bounded backlog, and never stops the recording. */
#ifndef SONDE_AGENT_SINK_H
#define SONDE_AGENT_SINK_H

#include "agent/recording.h"

struct sink_status {
    int error;      /* errno of the first failure that the user should hear of, or 0 */
    bool congested; /* the backlog is filling. While every sink says so, counts are left to add up
                       in the segments, which costs detail in time and keeps the totals */
};

struct sink {
    /* NULL if this recording does not use the sink. */
    void *(*create)(struct recording *recording);

    /* One or more whole frames. This is also the time to retry the backlog. */
    void (*write)(void *state, const void *frames, size_t length);
    struct sink_status (*status)(const void *state);

    /* Optional. Starts to make what was written durable and visible elsewhere, without waiting. */
    void (*publish)(void *state);

    /* The last chance to deliver. Nobody is waiting for an answer any more. */
    void (*destroy)(void *state);
};

/* By file name, ending with NULL. */
extern const struct sink *const agent_sinks[];

#endif
