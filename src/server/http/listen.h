/* The listening socket. */
#ifndef SONDE_SERVER_HTTP_LISTEN_H
#define SONDE_SERVER_HTTP_LISTEN_H

#include "server/server.h"

struct evhttp;

int listen_check_settings(const struct settings *settings, struct error *err);

/* Listens where --listen says, once that has been checked, and sets the server's `url`. */
int listen_as_set(struct server *server, struct evhttp *http, struct error *err);

#endif
