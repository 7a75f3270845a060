/* Workers, in separate lanes so that one kind of slow request holds up no other kind. */
#ifndef SONDE_SERVER_HTTP_LANES_H
#define SONDE_SERVER_HTTP_LANES_H

#include "server/request.h"

struct lanes *lanes_create(struct server *server, struct error *err);
void lanes_destroy(struct lanes *lanes); /* once the server is stopping */

/* Passes a request to the lane that it was deferred to, from which it comes back by front_resume.
 * Returns STATUS_DEFERRED, or the refusal if too many wait there, in all or from this caller. */
int lanes_submit(struct lanes *lanes, struct request *request);

#endif
