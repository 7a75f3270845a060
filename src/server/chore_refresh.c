/* Follows what other servers and `sonde access` change. */
#include "server/chore.h"

static int tend(struct server *server, void *state, struct store *store, struct error *err)
{
    (void)state;
    int64_t before = server->interval, interval = 0;
    if (access_refresh(server->access, store, err) != 0 ||
        stored_number(store, NUMBER_INTERVAL, &interval, err) != 0)
        return -1;
    /* Unless a request to this server has changed it meanwhile. */
    atomic_compare_exchange_strong(&server->interval, &before, interval);
    return 0;
}

const struct chore chore_refresh = {"reading users and settings", .tend = tend, .period = SECOND};
