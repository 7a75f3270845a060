/* Delivers frames from a thread of its own, so that its user never waits for the network.
 *
 * Frames wait in memory, and move to a shelf whenever a request fails. They are sent in order, and
 * again until the server has them. */
#ifndef SONDE_CLIENT_COURIER_H
#define SONDE_CLIENT_COURIER_H

#include "client/shelf.h"

enum {
    COURIER_MEMORY_BYTES = 16 << 20
};

struct courier_status {
    double interval;            /* as in a receipt */
    struct error problem;       /* why the last request failed, or "" */
    struct error rejection;     /* the latest */
    struct error shelf_problem; /* why frames stay in memory meanwhile, or "" */
    bool congested;             /* memory is half full */
    uint64_t rejected, dropped; /* parcels lost to a server's refusal, and to full memory */
};

struct courier;

/* Takes the client and the shelf, which may be NULL. The thread starts with the first frames. */
struct courier *courier_create(struct client *client, struct shelf *shelf, size_t memory_bytes);

/* Copies whole frames. */
void courier_send(struct courier *courier, const char *label, const void *frames, size_t length);

/* An eventfd, owned by the courier, that counts when the interval or a problem changes; or -1. */
int courier_news(const struct courier *courier);
struct courier_status courier_status(struct courier *courier);

enum courier_end {
    COURIER_DELIVERED,
    COURIER_SHELVED, /* whatever was not delivered */
    COURIER_LOST,    /* some frames were in memory alone */
    COURIER_STUCK,   /* the same, and the thread lives on */
};

/* Goes on delivering for `patience` ns at most, shelves the rest, and frees the courier. That takes
 * up to 1.5 s more. */
enum courier_end courier_finish(struct courier *courier, int64_t patience);

#endif
