/* Workers, in separate lanes so that one kind of slow request holds up no other kind. */
#ifndef SONDE_SERVER_HTTP_LANES_H
#define SONDE_SERVER_HTTP_LANES_H

#include "server/request.h"

struct lanes *lanes_create(struct server *server, struct error *err);
void lanes_destroy(struct lanes *lanes); /* once the server is stopping */

/* Runs the deferred handler and then front_resume. False if the lane has too many waiting, in all
 * or from this caller. */
bool lanes_submit(struct lanes *lanes, struct request *request);

#endif
