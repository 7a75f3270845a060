/* A node's sockets, NUMA domains, cores and hardware threads. */
#ifndef SONDE_ANALYSIS_PLACEMENT_TOPOLOGY_H
#define SONDE_ANALYSIS_PLACEMENT_TOPOLOGY_H

#include "base/error.h"
#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

/* A hardware thread. All but `cpu` are hwloc's logical numbers. */
struct node_cpu {
    int32_t cpu; /* the operating system's number */
    int32_t core, numa, socket;
};

struct node_topology {
    VEC(struct node_cpu) cpus; /* in hwloc's order */
    int32_t cores, numas, sockets;
    bool assumed; /* nothing is known of the node but that its ranks fit */
};

enum topology_source {
    TOPOLOGY_XML,
    TOPOLOGY_XML_FILE,
    TOPOLOGY_DESCRIPTION, /* hwloc's synthetic form, as in "package:2 numa:4 core:16 pu:2" */
};

/* Opens hwloc at run time, and fails if it is absent. Sets hwloc's variables that keep it from
 * printing and from loading plugins. */
struct node_topology *topology_read(enum topology_source source, const char *text,
                                    struct error *err);
struct node_topology *topology_assume(int32_t cores);
void topology_destroy(struct node_topology *topology);

#endif
