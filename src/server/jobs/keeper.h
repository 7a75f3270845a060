/* Takes deliveries into the store and the catalog. One thread does all of this.
 *
 * Frames are the record: a delivery is done once they are durable. Samples and streams' totals
 * follow a moment later, and after a crash are made again from the frames. */
#ifndef SONDE_SERVER_JOBS_KEEPER_H
#define SONDE_SERVER_JOBS_KEEPER_H

#include "server/jobs/catalog.h"
#include "server/jobs/delivery.h"

struct keeper;

/* Fills the catalog from the store. */
struct keeper *keeper_create(struct catalog *catalog, const struct store_options *options,
                             struct error *err);
void keeper_destroy(struct keeper *keeper); /* saves what it can */

/* Settles all the deliveries, which are unpacked, with as few commits as it can. */
void keeper_deliver(struct keeper *keeper, struct delivery *const *deliveries, size_t count);

/* To be called a few times a second: saves totals, ends silent jobs, takes in what other servers
 * wrote, and lets go of jobs beyond the catalog's size or last heard before `forget_before`. */
int keeper_tend(struct keeper *keeper, int64_t forget_before, struct error *err);

/* A small write, to find whether a store that failed works again. */
int keeper_try_store(struct keeper *keeper, struct error *err);

#endif
