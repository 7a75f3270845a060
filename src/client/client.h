/* Requests to a Sonde server: credential, TLS and time limits. docs/api.md is the protocol.
 *
 * libcurl and libmunge are opened at the first request, so a node without them only cannot send.
 * A client belongs to one thread at a time, and keeps its connection between requests. */
#ifndef SONDE_CLIENT_CLIENT_H
#define SONDE_CLIENT_CLIENT_H

#include "base/settings.h"

#include <jansson.h>

enum client_result {
    CLIENT_DONE,      /* the server has it */
    CLIENT_LATER,     /* no answer, or a failure that may pass: keep it and try again */
    CLIENT_DENIED,    /* there is no credential, or it was refused: keep it, and tell somebody */
    CLIENT_REJECTED,  /* the server will never take this body */
    CLIENT_TOO_LARGE, /* nor this one, but it may take its parts */
};

struct client_request {
    const char *path;           /* as in "/api/v1/frames" */
    const char *type;           /* of the body; NULL is application/octet-stream */
    const char *const *headers; /* "Name: value" each, ending with NULL; or NULL */
    const void *body;
    size_t length;
};

struct client;

/* Refuses anything but http[s]://HOST[:PORT][/PATH], and never repeats a password in `err`. */
int client_check_url(const char *url, struct error *err);

/* Copies what it needs from the settings of base/settings/client.def. Makes no connection.
 * Fails if there is no valid `server`. */
struct client *client_create(const struct settings *settings, struct error *err);
void client_destroy(struct client *client);

/* Fails if this node cannot send at all, so that a service need not start only to try for ever. */
int client_check_library(struct error *err);

/* Returns within about 30 s, with the cause in `err` unless it is done. `answer` may be NULL; with
 * CLIENT_DONE it gets the server's document, which the caller releases. */
enum client_result client_post(struct client *client, const struct client_request *request,
                               json_t **answer, struct error *err);
enum client_result client_post_json(struct client *client, const char *path, const json_t *document,
                                    json_t **answer, struct error *err);

/* Ends the request in progress within about a second, and fails all later ones. For any thread or
 * signal handler. */
void client_cancel(struct client *client);

/* How long to wait after this many failures in a row, in ns: it doubles up to 8 s, and varies so
 * that a cluster's nodes do not all come back at once. */
int64_t client_pause(unsigned failures);

#endif
