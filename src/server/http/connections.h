/* Wraps connections in TLS, and ends those that are too slow, too large or too many. */
#ifndef SONDE_SERVER_HTTP_CONNECTIONS_H
#define SONDE_SERVER_HTTP_CONNECTIONS_H

#include "server/server.h"

struct evhttp;
struct evhttp_connection;

struct connections *connections_create(struct server *server, struct evhttp *http,
                                       struct error *err);
void connections_destroy(struct connections *connections); /* after `http` */

/* From a request's arrival until its answer, its connection is left alone. One that has shown a
 * credential is the last to be ended for room. */
void connections_arrived(struct connections *connections, struct evhttp_connection *link);
void connections_answered(struct connections *connections, struct evhttp_connection *link,
                          bool proven);

#endif
