/* The loop's side of a request: from the socket to a handler, and back. */
#ifndef SONDE_SERVER_HTTP_FRONT_H
#define SONDE_SERVER_HTTP_FRONT_H

#include "server/request.h"

/* Starts listening, and sets the server's `url`. */
struct front *front_create(struct server *server, struct error *err);
void front_destroy(struct front *front); /* once no other thread has a request */

/* Gives one or more requests back to the loop, from any thread, with their handler's status. */
void front_resume(struct request *const *requests, size_t count, int status);

#endif
