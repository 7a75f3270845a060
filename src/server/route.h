/* What the server answers, and in which thread.
 *
 * A file routes_NAME.c below src/server that defines `const struct routes routes_NAME` is found by
 * its name. Describe each route in openapi.yaml too; a test compares the two. */
#ifndef SONDE_SERVER_ROUTE_H
#define SONDE_SERVER_ROUTE_H

#include "server/access/access.h"

enum lane {
    LANE_LOOP = 0, /* the HTTP thread: no store, and nothing slower than a millisecond or two */
    LANE_STORE,    /* workers with a store each */
    LANE_REPORT,   /* the same, for work that can take seconds */
    LANE_PASSWORD,
    LANE_MUNGE,
    LANE_TOKEN,  /* looks up tokens that are not in memory */
    LANE_UNPACK, /* checks frames that are not small; no store */
    LANE_KEEPER, /* see ingest.h */
    LANES,
};

enum {
    ROUTE_USUAL_BODY = 64 << 10,
    ROUTE_LARGEST_BODY = 65 << 20,
};

struct request;

/* Returns the HTTP status. From 400 up, `request->problem` becomes the body. */
typedef int request_handler(struct request *request);

struct route {
    const char *method; /* GET answers HEAD too; NULL ends a table */

    /* A segment in braces, as in "/api/v1/jobs/{id}", becomes `request->operand`. "*" is every path
     * outside /api that no other route has. */
    const char *path;
    enum role role; /* the least that may ask; ROLE_NONE needs no credential */
    enum lane lane;
    request_handler *handle;
    size_t most_body; /* 0 is ROUTE_USUAL_BODY */
};

struct routes {
    const struct route *table;
};

#endif
