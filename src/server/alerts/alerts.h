/* Rules that raise alerts.
 *
 * A file alert_NAME.c below src/server that defines `const struct alert_rule alert_NAME` is found
 * by its name. A rule only says what is wrong now. When an alert fires and ends, storing it and the
 * webhook are taken care of. */
#ifndef SONDE_SERVER_ALERTS_ALERTS_H
#define SONDE_SERVER_ALERTS_ALERTS_H

#include "server/server.h"

struct alert {
    const char *rule;      /* as users see it, such as "stuck" */
    const char *subject;   /* a job's id, a host, a link; with the rule, it identifies the alert */
    const struct job *job; /* or NULL. Only its owner and administrators see a job's alert */
    int64_t hold;          /* how long it must be raised, in ns, before it fires */
};

struct alert_check;

void alert_raise(struct alert_check *check, struct alert alert, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

struct alert_rule {
    /* Called every second, in one thread. It takes the locks that it needs. */
    void (*check)(struct server *server, struct alert_check *check);

    /* Optional: refuses wrong settings at the start. */
    int (*validate)(const struct settings *settings, struct error *err);
};

int alerts_check_settings(const struct settings *settings, struct error *err);

#endif
