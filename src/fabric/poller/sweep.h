/* Reads the counters of every linked port, and on request those of the other ports of switches. */
#ifndef SONDE_FABRIC_POLLER_SWEEP_H
#define SONDE_FABRIC_POLLER_SWEEP_H

#include "fabric/poller/port.h"

struct sweeper;

/* `port` and `fabric` must outlive the result. */
struct sweeper *sweeper_create(struct mad_port *port, const struct fabric *fabric,
                               const struct live_options *options);
void sweeper_destroy(struct sweeper *sweeper);

/* Valid until the next call. NULL only if this node's own port fails. */
const struct fabric_sweep *sweeper_sweep(struct sweeper *sweeper, struct error *err);

#endif
