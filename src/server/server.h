/* The server as a whole.
 *
 * One thread, the loop, speaks HTTP and answers what is in memory. Slow requests go to lanes of
 * workers (route.h), frames to the keeper (ingest.h), and each chore has a thread (chore.h). */
#ifndef SONDE_SERVER_SERVER_H
#define SONDE_SERVER_SERVER_H

#include "server/access/access.h"
#include "server/jobs/catalog.h"
#include "server/storage.h"

#include <stdatomic.h>

/* Any thread may read the fields. */
struct server {
    const struct settings *settings;
    struct storage storage;
    struct catalog catalog;
    struct access *access;
    char *url;                    /* as in http://127.0.0.1:8740 */
    char login_key[SECRET_BYTES]; /* of the printed link, or "" */
    char user[USER_BYTES];        /* who runs the server, and whom that link logs in */
    int64_t started;
    atomic_int_least64_t interval; /* for the agents, in ns; 0 leaves it to them */
    atomic_bool stopping;          /* long work should give up */

    struct event_base *loop;
    struct front *front;
    struct lanes *lanes;
    struct ingest *ingest;
    struct chores *chores;
    int lock_file;
    void (*say)(const char *text);
};

/* Refuses settings that are wrong in themselves, and touches nothing. */
int server_check_settings(const struct settings *settings, struct error *err);

/* Takes settings that passed that check. The server is listening once this returns. `say` gets
 * lines for the log, from any thread. */
struct server *server_create(const struct settings *settings, void (*say)(const char *text),
                             struct error *err);
void server_destroy(struct server *server);

/* Returns after SIGINT or SIGTERM. */
void server_run(struct server *server);

void server_say(const struct server *server, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* For work that is repeated: logs only when it starts or stops failing. `problem` is NULL after a
 * success, and `*failing` is the caller's memory. */
void server_note_outcome(const struct server *server, const char *what, const struct error *problem,
                         bool *failing);

#endif
