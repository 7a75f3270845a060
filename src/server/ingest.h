/* The keeper's thread, which commits together whatever deliveries have gathered. */
#ifndef SONDE_SERVER_INGEST_H
#define SONDE_SERVER_INGEST_H

#include "server/request.h"

struct ingest_counts {
    uint64_t frames, repeated, bytes, refused, commits;
    size_t waiting, waiting_bytes;
    bool failing; /* the last write failed */
};

struct ingest *ingest_create(struct server *server, struct error *err);
void ingest_destroy(struct ingest *ingest);

/* `request->state` starts with a struct delivery. Once that is settled, the request goes on with
 * its deferred handler, in the loop. False if too much is waiting already. */
bool ingest_submit(struct ingest *ingest, struct request *request);

/* Waits, for a few seconds at most, until the samples of the frames counted so far are stored. */
void ingest_flush(struct ingest *ingest);

struct ingest_counts ingest_counts(struct ingest *ingest);

#endif
