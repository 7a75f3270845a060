/* The nodes that `sonde place` plans for, from its options, the allocation and the run. */
#ifndef SONDE_CLI_PLACE_MACHINE_H
#define SONDE_CLI_PLACE_MACHINE_H

#include "analysis/placement/nodes.h"
#include "analysis/placement/topology.h"
#include "base/hostlist.h"
#include "base/settings.h"
#include "profile/profile.h"

struct machine {
    VEC(int32_t) capacities, groups; /* by node; there may be more nodes than are needed */
    host_list hosts;                 /* may be shorter than that, or empty */
    const char *hosts_from;          /* as in "the recorded run"; NULL if the user named them */

    const struct node_topology **topologies; /* by node in use; see machine_find_topologies */
    bool alike;
    VEC(struct node_topology *) owned;
};

/* Without a count of nodes from the user, there are enough for `ranks`, and `spare` more.
 * `profile` may be NULL. Returns an exit status. */
int machine_read(const struct settings *settings, const struct profile *profile, int32_t ranks,
                 int32_t spare, struct machine *machine, struct error *err);

/* For the first `nodes`, the fullest of which has `most` ranks. Fails if they do not fit a topology
 * that the user gave. */
int machine_find_topologies(const struct settings *settings, const struct profile *profile,
                            int32_t nodes, int32_t most, struct machine *machine,
                            struct error *err);

struct node_set machine_nodes(const struct machine *machine);
void machine_clear(struct machine *machine);

#endif
