/* The agent's one event loop. */
#ifndef SONDE_AGENT_LOOP_H
#define SONDE_AGENT_LOOP_H

#include "base/error.h"

#include <stdint.h>

/* Belongs to the caller, and stays where it is while it is watched. */
struct watch {
    int fd;
    void (*ready)(void *context); /* called for as long as `fd` is readable or has hung up */
    void *context;
};

struct loop;

struct loop *loop_create(struct error *err);
void loop_destroy(struct loop *loop);

/* Returns 0 or -errno. */
int loop_watch(struct loop *loop, struct watch *watch);

/* Stops watching, closes the descriptor and sets it to -1. Safe within any callback. */
void loop_close(struct loop *loop, struct watch *watch);

/* Waits for events until `deadline` on CLOCK_MONOTONIC, and serves one batch. Returns how many. */
int loop_wait(struct loop *loop, int64_t deadline);

#endif
