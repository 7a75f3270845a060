/* A part of the server with state of its own, or work to do now and then.
 *
 * A file chore_NAME.c below src/server that defines `const struct chore chore_NAME` is found by its
 * name. Everything but the title is optional. */
#ifndef SONDE_SERVER_CHORE_H
#define SONDE_SERVER_CHORE_H

#include "server/server.h"

struct chore {
    const char *title; /* for the log, as in "removing old data" */

    /* Before any request is answered. NULL, with `err` set, keeps the server from starting. */
    void *(*create)(struct server *server, struct store *store, struct error *err);
    void (*destroy)(void *state);

    /* Called in a thread of its own, with a pause of `period` ns before each call. A failure is
     * logged once. State that routes read too needs a lock. */
    int (*tend)(struct server *server, void *state, struct store *store, struct error *err);
    int64_t period;

    /* Appends to /metrics (see api/prometheus.h), in a worker's thread. */
    void (*metrics)(struct server *server, void *state, const struct caller *caller,
                    struct buffer *out);
};

extern const struct chore *const server_chores[]; /* ends with NULL */

/* What the chore's `create` gave. */
void *chore_state(const struct server *server, const struct chore *chore);

int chores_start(struct server *server, struct error *err);
void chores_stop(struct server *server);

#endif
