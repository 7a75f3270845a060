/* Who sent a request: by token, MUNGE, a trusted proxy's header or a session's cookie. */
#ifndef SONDE_SERVER_ACCESS_CREDENTIALS_H
#define SONDE_SERVER_ACCESS_CREDENTIALS_H

#include "server/request.h"

#define SESSION_COOKIE "sonde"

int credentials_check_settings(const struct settings *settings, struct error *err);

/* Reads the settings of access, and sets the server's `user` and `login_key`. */
void credentials_configure(struct server *server);

/* Sets `caller` and goes on with `admitted` in the loop, or refuses the request. On a route that
 * needs no credential, a missing or stale token or cookie leaves the role ROLE_NONE. */
int credentials_check(struct request *request, request_handler *admitted);

/* Whether a request that changes something came from Sonde's own page. Another site's page cannot
 * add the header that says so. Sets `problem` if not. */
bool credentials_from_page(struct request *request);

/* Takes the same time wherever two secrets differ. */
bool secrets_equal(const char *given, const char *known);

#endif
