/* How probes and `sonde run` reach their node's agent, and start it when there is none.
 *
 * The agent listens on an abstract SOCK_SEQPACKET socket named for the user, the host and the run.
 * Whoever binds that name first starts the agent and hands it the socket, so nobody waits for it.
 * Both ends check the other's user. Everything here is safe in the probe: no allocation, no stdio,
 * no signal, and raw system calls only. */
#ifndef SONDE_RECORD_CHANNEL_H
#define SONDE_RECORD_CHANNEL_H

#include <stddef.h>
#include <stdint.h>

/* Set by `sonde run`. Without the first, the probe only forwards calls. */
#define CHANNEL_RUN_VARIABLE "SONDE_RUN"     /* the run folder's absolute path */
#define CHANNEL_AGENT_VARIABLE "SONDE_AGENT" /* the agent's absolute path */

enum {
    CHANNEL_LISTENER_FD = 3, /* in a new agent, started as "sonde-agent --run FOLDER" */
    CHANNEL_MAX_MESSAGE = 32768,
};

/* A message is one of these as a uint32_t, then its body. A connection may carry several. */
enum channel_request {
    CHANNEL_SEGMENT = 1, /* carries a live segment's descriptor; no answer */
    CHANNEL_FLUSH = 2,   /* write all that is counted so far, then answer */
    CHANNEL_HOLD = 3,    /* stay until this connection closes; no answer */
    CHANNEL_FACTS = 4,   /* body: key, NUL, value, NUL, repeated; for the fact table; no answer */
    CHANNEL_WAKE = 5,    /* a ring is filling, or there is something to attach to; no answer */

    /* Ends this connection's hold, flushes and answers. If nothing else keeps the agent, the file
     * has its end mark before the answer. */
    CHANNEL_RELEASE = 6,
};

struct channel_answer {
    int32_t error;          /* errno of the agent's first failure to write the run, or 0 */
    uint32_t first_to_hear; /* 1 in just one answer with an error, so that it costs one warning */
};

/* Returns a close-on-exec connection to this node's agent for `run`, or -errno. If there is no
 * agent and `agent_path` is not NULL, starts one: detached, unbound, holding none of the caller's
 * descriptors, and invisible to its wait(). */
int channel_connect(const char *run, const char *agent_path);

/* `descriptor` is passed along unless it is -1. Returns 0 or -errno, and never blocks for long. */
int channel_send(int connection, enum channel_request request, const void *body, size_t length,
                 int descriptor);

/* Waits for an answer. Returns 0 or -errno. */
int channel_await(int connection, struct channel_answer *answer, int timeout_ms);

#endif
