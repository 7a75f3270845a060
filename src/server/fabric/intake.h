/* Takes what `sonde fabric watch` posts into the store. Any thread may call these.
 *
 * The store is the record. What is kept in memory between sweeps is made again from it after a
 * restart, after a failure, and when another server took the last message. */
#ifndef SONDE_SERVER_FABRIC_INTAKE_H
#define SONDE_SERVER_FABRIC_INTAKE_H

#include "fabric/rules.h"
#include "server/jobs/catalog.h"

enum intake_result {
    INTAKE_DONE, /* or it held nothing new */
    INTAKE_REFUSED,
    INTAKE_NEEDS_TOPOLOGY,
    INTAKE_BUSY,
    INTAKE_NOT_STORED,
};

struct intake;

struct intake *intake_create(struct catalog *catalog, const struct fabric_thresholds *thresholds);
void intake_destroy(struct intake *intake);

struct fabric_message {
    const char *name;
    const void *bytes;
    size_t length;
};

/* `err` is set unless the result is INTAKE_DONE. */
enum intake_result intake_take(struct intake *intake, struct store *store,
                               const struct fabric_message *message, struct error *err);

#endif
