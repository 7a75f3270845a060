/* Finds a request's route. */
#ifndef SONDE_SERVER_HTTP_ROUTING_H
#define SONDE_SERVER_HTTP_ROUTING_H

#include "server/request.h"

/* Sets `route` and `operand` and returns STATUS_OK, or refuses the request. */
int routing_find(struct request *request);

#endif
