/* How a sender proves who it is: a token, a token's file, or else MUNGE. */
#ifndef SONDE_CLIENT_CREDENTIAL_H
#define SONDE_CLIENT_CREDENTIAL_H

#include "base/settings.h"

struct credential;

struct credential *credential_create(const struct settings *settings);
void credential_destroy(struct credential *credential);

/* The Authorization header of one request, which the caller frees. `err` never holds a secret. */
char *credential_header(struct credential *credential, struct error *err);

#endif
