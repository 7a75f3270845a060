/* The stored state of alerts, which every server reads and one at a time writes.
 *
 * TABLE_FIRING has {"holder", "renewed", "alerts": [...]}, and TABLE_ALERTS each that has ended.
 * TABLE_NOTICES has what the webhook is to be told, in order. */
#ifndef SONDE_SERVER_ALERTS_BOARD_H
#define SONDE_SERVER_ALERTS_BOARD_H

#include "server/server.h"

/* A new object, with no alert if none is stored; NULL on failure. */
json_t *board_read(struct store *store, struct error *err);
void board_put(struct store *store, const json_t *board);

/* Stages an alert that has just fired or ended. */
void board_put_change(struct store *store, const json_t *alert, bool notify);

/* Appends the alerts that ended from `since` on. */
int board_read_ended(struct store *store, int64_t since, json_t *alerts, struct error *err);

/* Whether this server is the one that raises alerts. */
bool board_is_held(const struct server *server);

#endif
