/* POST requests through libcurl, to a peer that may be slow or hostile. */
#ifndef SONDE_CLIENT_HTTP_H
#define SONDE_CLIENT_HTTP_H

#include "base/buffer.h"
#include "base/error.h"

#include <stdbool.h>

struct http;

/* `authority` is a file of certificates, or NULL for the system's. Requests fail once another
 * thread sets `*cancelled`. */
struct http *http_create(const char *authority, const bool *cancelled, struct error *err);
void http_destroy(struct http *http);

/* Returns the status, with the answer appended to `reply`, or -1. `headers` ends with NULL. */
long http_post(struct http *http, const char *url, const char *const *headers, const void *body,
               size_t length, struct buffer *reply, struct error *err);

#endif
