/* Limits how fast passwords can be guessed. Only the password lane's one thread may call these. */
#ifndef SONDE_SERVER_ACCESS_THROTTLE_H
#define SONDE_SERVER_ACCESS_THROTTLE_H

#include "server/request.h"

/* STATUS_OK if it is the user's password; or else the refusal, `wrong` or STATUS_TOO_MANY. */
int throttle_verify(struct request *request, const char *user, const char *password, int wrong);

#endif
