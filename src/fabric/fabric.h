/* One InfiniBand subnet at one moment: nodes, ports, links, hosts and forwarding tables.
 *
 * Read its fields; only the functions in fabric/ write them. Nodes, ports, links and hosts are
 * numbered within one `struct fabric`, with INDEX_NONE for none. Between two, a node is known by
 * its GUID and a port by that and its number. Traffic in one direction of a link belongs to the
 * port that sends it. */
#ifndef SONDE_FABRIC_FABRIC_H
#define SONDE_FABRIC_FABRIC_H

#include "base/error.h"
#include "base/names.h"
#include "fabric/speed.h"

enum fabric_kind {
    FABRIC_SWITCH,
    FABRIC_ADAPTER,
    FABRIC_AGGREGATOR, /* an adapter inside a switch, for collectives or management: no host */
    FABRIC_ROUTER,
    FABRIC_KINDS,
};

enum {
    FABRIC_MOST_PORTS = 254,
    FABRIC_MOST_NODES = 1 << 17,
    FABRIC_MOST_PORTS_IN_ALL = 1 << 21,
    FABRIC_MOST_NAME_BYTES = 1024,
    FABRIC_NO_ROUTE = 255, /* in a forwarding table */
};

struct fabric_node {
    uint64_t guid;
    enum fabric_kind kind;
    char *description; /* what the node calls itself; may be empty, and may repeat */
    char *label;       /* what the site calls it, or NULL */
    uint32_t first_port;
    uint8_t port_count; /* port N is ports[first_port + N - 1] */
    uint16_t lid;       /* a switch's; another node's first. 0: none */
    uint32_t host;      /* an adapter's */
    int tier;           /* 0 but for switches: 1 next to hosts, 2 above those, and so on */
    bool adaptive;      /* a switch that is known to route adaptively */
    uint8_t *table;     /* a switch's out port by destination LID, or NULL: not known */
    uint32_t table_size;
};

struct fabric_port {
    uint32_t node;
    uint8_t number;
    uint8_t lmc;
    bool silent;             /* its link is up, but what is at the other end did not answer */
    uint16_t lid;            /* on a switch, the switch's. 0: none */
    uint64_t guid;           /* an adapter port's own, or 0 */
    uint32_t peer, link;     /* INDEX_NONE without a link */
    struct fabric_rate rate; /* as it runs */
    struct fabric_rate best; /* the most that it is enabled for; zero when not known */
};

struct fabric_link {
    uint32_t ends[2]; /* ports, the lower first */
    struct fabric_rate rate;
};

struct fabric_host {
    const char *name;
    bool named;             /* false: its adapter does not say, and `name` is the adapter's GUID */
    VEC(uint32_t) adapters; /* nodes */
    VEC(uint32_t) rails;    /* their linked ports, in the order of the adapters' names */
};

struct fabric {
    int64_t time_ns;               /* of discovery, since the epoch; 0 for a file */
    VEC(struct fabric_node) nodes; /* by ascending GUID */
    VEC(struct fabric_port) ports; /* by node and number, those without a link too */
    VEC(struct fabric_link) links; /* by first end */
    VEC(struct fabric_host) hosts;
    size_t half_links;         /* those that an excerpt of a file lists from one end only */
    struct names host_names;   /* numbered as `hosts` */
    struct index short_names;  /* hashes of the names without their domains */
    VEC(uint32_t) short_hosts; /* by that number; INDEX_NONE where several share it */
};

void fabric_destroy(struct fabric *fabric);

/* Each gives INDEX_NONE for what is not there. */
uint32_t fabric_node_by_guid(const struct fabric *fabric, uint64_t guid);
uint32_t fabric_port_by_guid(const struct fabric *fabric, uint64_t node_guid, unsigned number);

/* By exact name, else without the domain on either side. */
uint32_t fabric_host_by_name(const struct fabric *fabric, const char *name);

static inline const struct fabric_node *fabric_port_node(const struct fabric *fabric, uint32_t port)
{
    return &fabric->nodes.items[fabric->ports.items[port].node];
}

/* The switch that a host's first rail leads to, or INDEX_NONE. */
uint32_t fabric_host_switch(const struct fabric *fabric, uint32_t host);

/* The label, else the description. */
const char *fabric_node_name(const struct fabric_node *node);
const char *fabric_kind_name(enum fabric_kind kind);

/* "leaf005 port 3", with the GUID for a node without a name. The caller frees it. */
char *fabric_port_name(const struct fabric *fabric, uint32_t port);

/* "leaf005 port 3 and spine01 port 6", for a port with a link. The caller frees it. */
char *fabric_link_name(const struct fabric *fabric, uint32_t port);

/* "0x" and 16 digits. */
struct fabric_guid_text {
    char text[19];
};
struct fabric_guid_text fabric_guid_text(uint64_t guid);

/* Labels a node, or with NULL takes its label away. A label names the host of an adapter that does
 * not say, so call fabric_find_hosts after the last. False if there is no such node. */
bool fabric_set_label(struct fabric *fabric, uint64_t guid, const char *label);

/* A hash of all but the time. Never 0. */
uint64_t fabric_digest(const struct fabric *fabric);

/* Works out `hosts` and each node's `host` and `tier` afresh. */
void fabric_find_hosts(struct fabric *fabric);
void fabric_forget_hosts(struct fabric *fabric);

#endif
