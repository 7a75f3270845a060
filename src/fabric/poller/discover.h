/* Finds the subnet's nodes and links, and its forwarding tables. */
#ifndef SONDE_FABRIC_POLLER_DISCOVER_H
#define SONDE_FABRIC_POLLER_DISCOVER_H

#include "fabric/poller/port.h"

/* Opens `*port`, which the caller closes even after a failure. */
struct fabric *poller_discover(const struct live_options *options, struct mad_port **port,
                               struct error *err);

#endif
