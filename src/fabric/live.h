/* A fabric as it is now, through the poller. That is a process of its own, so the caller needs no
 * InfiniBand library and outlives any failure of one. */
#ifndef SONDE_FABRIC_LIVE_H
#define SONDE_FABRIC_LIVE_H

#include "fabric/counters.h"

struct live_options {
    char device[32]; /* as in mlx5_0; "" and port 0: the first that is active */
    int port;
    int window, timeout_ms, retries;
    bool tables;    /* read the forwarding tables too */
    bool data_only; /* in a sweep, send no query for the errors alone */
    bool unlinked;  /* sweep the switches' ports without a link too */
};

struct fabric_live;

/* Discovers the fabric. The caller owns `*fabric`; the result sweeps the ports that it has. */
struct fabric_live *fabric_live_open(const struct live_options *options, struct fabric **fabric,
                                     struct error *err);
void fabric_live_close(struct fabric_live *live);

/* Starts the sweep that the next fabric_live_sweep gives, so that the caller can work meanwhile. */
void fabric_live_start_sweep(struct fabric_live *live);

/* Leaves `topology` 0. After a failure, only closing is of use. */
int fabric_live_sweep(struct fabric_live *live, struct fabric_sweep *sweep, struct error *err);

#endif
