/* This node's own InfiniBand and RoCE ports, from sysfs. It takes no privilege. */
#ifndef SONDE_FABRIC_LOCAL_H
#define SONDE_FABRIC_LOCAL_H

#include "fabric/counters.h"

struct local_port {
    char *name; /* as in "mlx5_0:1" */
    char *folder;
    bool roce, active;
    double rate; /* of signalling, in bits a second; NaN if not known */
    struct fabric_reading reading;
};

typedef VEC(struct local_port) local_ports;

/* Lists the ports below `root`, where sys/ is. Their readings are empty. */
local_ports local_ports_find(const char *root);
void local_ports_clear(local_ports *ports);

/* Reads the counters whose bits are in `wanted`, and keeps the others. One that is missing, or is
 * not a number, is left out. Each costs a call to the adapter's firmware. */
void local_port_read(struct local_port *port, uint32_t wanted);

#endif
