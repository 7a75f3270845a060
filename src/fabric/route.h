/* The path that the forwarding tables give a packet. */
#ifndef SONDE_FABRIC_ROUTE_H
#define SONDE_FABRIC_ROUTE_H

#include "fabric/fabric.h"

enum {
    ROUTE_MOST_PORTS = 64
};

/* The ports that send the packet, in order: an adapter's first, unless it starts at a switch. */
struct fabric_route {
    int count;
    uint32_t ports[ROUTE_MOST_PORTS];
};

/* Between two ports; any port of a switch stands for the switch. Fails, naming the switch, for a
 * table that is missing, has no entry, leads to a dead port or loops. `err` may be NULL. */
int fabric_route(const struct fabric *fabric, uint32_t from, uint32_t to,
                 struct fabric_route *route, struct error *err);

/* The port that a user means by a host (its first rail), a node's name, a GUID ("0x" and more than
 * four digits) or a LID. INDEX_NONE, with a message, for no match or several. */
uint32_t fabric_endpoint(const struct fabric *fabric, const char *text, struct error *err);

#endif
