/* One source of `sonde scheduler`: a scheduler or a saved listing, and its way to the server. */
#ifndef SONDE_CLI_SCHEDULER_FEED_H
#define SONDE_CLI_SCHEDULER_FEED_H

#include "client/client.h"
#include "scheduler/scheduler.h"
#include "scheduler/tracker.h"

struct feed {
    const char *name;                  /* as the user typed it */
    const struct scheduler *scheduler; /* NULL if `name` is a file of qstat's output */
    const char *where;
    struct tracker *tracker;
};

/* Fills the empty `list`, which the caller clears whatever the result. */
int feed_list(const struct feed *feed, struct batch_list *list, struct error *err);

/* Lists the jobs and sends what has changed, adding the number of records to `*sent`. What the
 * server does not take now is sent by a later call. A record that it rejects is said and left. */
int feed_send(struct feed *feed, struct client *client, size_t *sent, struct error *err);

#endif
