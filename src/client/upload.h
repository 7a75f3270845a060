/* Sends frames from the files of a run folder. */
#ifndef SONDE_CLIENT_UPLOAD_H
#define SONDE_CLIENT_UPLOAD_H

#include "client/parcel.h"
#include "client/unsent.h"

/* The caller sets the first part and zeroes the rest. */
struct upload {
    struct client *client;
    const char *label;
    unsigned retries;                     /* of a request that may succeed later */
    void (*on_damage)(const char *where); /* optional: bytes of a file were passed over */
    void (*on_progress)(void *context, uint64_t bytes); /* optional: so much has arrived */
    void *context;

    struct receipt receipt;
    uint64_t bytes;
    parcel_list gathered;
};

/* All of the file, or only the stream of `part` from its sequence number on. The last frames wait
 * for the next file's, or for upload_finish. After a failure, nothing is left to release. */
int upload_file(struct upload *upload, const char *path, const struct unsent *part,
                struct error *err);
int upload_finish(struct upload *upload, struct error *err);

#endif
