/* Where a courier's frames wait while the server is away. What is on a shelf is older than what is
 * in memory. All hooks but `dropped` run in the courier's thread, and may wait for a disk. */
#ifndef SONDE_CLIENT_SHELF_H
#define SONDE_CLIENT_SHELF_H

#include "client/parcel.h"

struct shelf {
    /* False if there is no room; the parcel then stays in memory. */
    bool (*put)(struct shelf *shelf, const struct parcel *parcel, struct error *err);

    /* Fills the empty `parcels` with some of the oldest frames, if there are any. `waiting` is the
     * first parcel in memory, or NULL. The next call means that all of these were settled. */
    void (*take)(struct shelf *shelf, const struct parcel *waiting, parcel_list *parcels);

    /* Optional: the server has taken a parcel from the shelf or from memory, or rejected it. */
    void (*settled)(struct shelf *shelf, const struct parcel *parcel, bool delivered);

    /* Optional, and in the sender's thread: memory was full, so the parcel was not accepted. */
    void (*dropped)(struct shelf *shelf, const struct parcel *parcel);

    /* `complete` says that the courier has nothing left. */
    void (*destroy)(struct shelf *shelf, bool complete);
};

/* A stream's own file in the run folder, which holds every frame as long as `*intact`, an atomic,
 * is set. It keeps the stream's mark (client/unsent.h). `intact` must outlive the shelf. */
struct shelf *shelf_of_run(const char *path, uint64_t stream, const char *label,
                           const bool *intact);

/* Files in `folder`/`host`, of `most_bytes` in all, which outlast the process. The folders are made
 * if need be. Fails if somebody else could write in them, or another agent is using them. */
struct shelf *shelf_of_spool(const char *folder, const char *host, uint64_t most_bytes,
                             struct error *err);

#endif
