/* This node's port, through which management queries go. They are all of the method Get, so none
 * can reset a counter or change the fabric. */
#ifndef SONDE_FABRIC_POLLER_PORT_H
#define SONDE_FABRIC_POLLER_PORT_H

#include "fabric/live.h"

#include <infiniband/mad.h>

struct query {
    const ib_dr_path_t *path; /* to a node's subnet agent; NULL: to `lid`'s performance agent */
    uint16_t lid, attribute;
    uint32_t modifier;
    uint8_t port;   /* whose counters are wanted */
    uint32_t about; /* the asker's own */
};

typedef VEC(struct query) query_list;

/* Gets the data of a query that was answered without an error. */
typedef void query_handler(void *state, const struct query *query, uint8_t *data);

struct mad_port;

/* Says what is missing, and what to do: an adapter, a link, or permission. */
struct mad_port *mad_port_open(const struct live_options *options, struct error *err);
void mad_port_close(struct mad_port *port);

/* The queries are all to subnet agents, or all to performance agents. Empties the list. */
int mad_port_ask(struct mad_port *port, query_list *queries, query_handler *handler, void *state,
                 struct error *err);

/* Packets to subnet agents have no flow control, so fewer of them may be in flight. */
int mad_port_subnet_window(const struct live_options *options);

#endif
