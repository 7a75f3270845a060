/* The listening socket. */
#ifndef SONDE_SERVER_HTTP_LISTEN_H
#define SONDE_SERVER_HTTP_LISTEN_H

#include "server/server.h"

struct evhttp;

/* Listens where --listen says, and sets the server's `url`. */
int listen_as_set(struct server *server, struct evhttp *http, struct error *err);

#endif
