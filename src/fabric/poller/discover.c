/* Turns libibnetdisc's result into a fabric, and reads the tables along its directed routes. */
#include "fabric/poller/discover.h"

#include "base/limits.h"
#include "base/memory.h"
#include "base/nanoseconds.h"
#include "fabric/builder.h"

#include <infiniband/ibnetdisc.h>
#include <stdlib.h>
#include <string.h>

enum {
    PHYSICAL_LINK_UP = 5,
    HAS_EXTENDED_SPEEDS = 1 << 14,   /* in PortInfo's CapabilityMask */
    HAS_EXTENDED_SPEEDS_2 = 1 << 11, /* in its CapabilityMask2 */
    EXTENDED_SPEEDS_2_BYTE = 56,     /* older libraries have no name for this field */
    XDR_ACTIVE = 0x40,
    XDR_ENABLED = 2, /* in that byte */
    TABLE_BLOCK = IB_SMP_DATA_SIZE,
};

static uint8_t widest(unsigned mask)
{
    static const uint8_t lanes[] = {1, 4, 8, 12, 2};
    uint8_t width = 0;
    for (size_t bit = 0; bit < COUNT_OF(lanes); bit++)
        if (mask >> bit & 1 && lanes[bit] > width)
            width = lanes[bit];
    return width;
}

/* The speed of the highest bit of `mask`, whose lowest stands for `first`. */
static uint8_t fastest(unsigned mask, enum fabric_speed first)
{
    return mask ? (uint8_t)(first + 31 - __builtin_clz(mask)) : SPEED_UNKNOWN;
}

/* What a port runs at, or the most that it is enabled for. */
static struct fabric_rate rate_of(ibnd_port_t *port, bool enabled)
{
    uint8_t *info = port->info;
    ibnd_port_t *own = port->node->type == IB_NODE_SWITCH ? port->node->ports[0] : port;
    unsigned width = mad_get_field(
        info, 0, enabled ? IB_PORT_LINK_WIDTH_ENABLED_F : IB_PORT_LINK_WIDTH_ACTIVE_F);
    unsigned plain = mad_get_field(
        info, 0, enabled ? IB_PORT_LINK_SPEED_ENABLED_F : IB_PORT_LINK_SPEED_ACTIVE_F);
    unsigned extended = mad_get_field(
        info, 0, enabled ? IB_PORT_LINK_SPEED_EXT_ENABLED_F : IB_PORT_LINK_SPEED_EXT_ACTIVE_F);
    struct fabric_rate rate = {widest(width), fastest(plain & 7, SPEED_SDR)};
    if (!own)
        rate.speed = SPEED_UNKNOWN;
    else if (mad_get_field(own->info, 0, IB_PORT_CAPMASK2_F) & HAS_EXTENDED_SPEEDS_2 &&
             info[EXTENDED_SPEEDS_2_BYTE] & (enabled ? XDR_ENABLED : XDR_ACTIVE))
        rate.speed = SPEED_XDR;
    else if (mad_get_field(own->info, 0, IB_PORT_CAPMASK_F) & HAS_EXTENDED_SPEEDS && extended &&
             extended < 16)
        rate.speed = fastest(extended, SPEED_FDR);
    else if (mad_get_field(port->ext_info, 0, IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F) & 1)
        rate.speed = SPEED_FDR10;
    return rate;
}

static uint16_t unicast(uint16_t lid)
{
    return lid <= LIMIT_SUBNET_LIDS ? lid : 0;
}

static struct fabric_end node_end(const ibnd_node_t *node)
{
    return (struct fabric_end){
        .guid = node->guid,
        .kind = node->type == IB_NODE_SWITCH ? FABRIC_SWITCH
                : node->type == IB_NODE_CA   ? FABRIC_ADAPTER
                                             : FABRIC_ROUTER,
        .description = node->nodedesc,
        .port_count = (uint8_t)node->numports,
        .lid = unicast(node->smalid),
    };
}

static struct fabric_end port_end(ibnd_port_t *port)
{
    struct fabric_end end = node_end(port->node);
    end.port = (uint8_t)port->portnum;
    if (end.kind != FABRIC_SWITCH) {
        end.lid = unicast(port->base_lid);
        end.lmc = port->lmc;
        end.port_guid = port->guid;
    }
    if (port->remoteport) {
        end.rate = rate_of(port, false);
        end.best = rate_of(port, true);
    } else {
        end.silent = mad_get_field(port->info, 0, IB_PORT_PHYS_STATE_F) == PHYSICAL_LINK_UP;
    }
    return end;
}

/* A node that contradicts itself, as two with one GUID do, loses those ports and stops nothing. */
static void add_node(struct fabric_builder *builder, ibnd_node_t *node)
{
    node->nodedesc[sizeof node->nodedesc - 1] = '\0';
    struct fabric_end own = node_end(node);
    fabric_builder_add(builder, &own, NULL);
    for (int number = 1; number <= node->numports; number++) {
        ibnd_port_t *port = node->ports[number];
        if (!port) {
            own.port = (uint8_t)number;
            own.silent = true;
            if (node->type == IB_NODE_SWITCH)
                fabric_builder_add(builder, &own, NULL);
            continue;
        }
        struct fabric_end end = port_end(port), peer = {0};
        if (port->remoteport) {
            peer = node_end(port->remoteport->node);
            peer = (struct fabric_end){peer.guid, peer.kind,
                                       .port = (uint8_t)port->remoteport->portnum};
            fabric_builder_link(builder, &end, &peer, NULL);
        } else {
            fabric_builder_add(builder, &end, NULL);
        }
    }
}

static void take_description(void *state, const struct query *query, uint8_t *data)
{
    ibnd_node_t **nodes = state;
    memcpy(nodes[query->about]->nodedesc, data, IB_SMP_DATA_SIZE);
}

/* The library leaves a description empty when its query is lost, and the host would be nameless. */
static int ask_lost_descriptions(struct mad_port *port, ibnd_fabric_t *found, struct error *err)
{
    VEC(ibnd_node_t *) nodes = {0};
    query_list queries = {0};
    for (ibnd_node_t *node = found->nodes; node; node = node->next) {
        if (*node->nodedesc)
            continue;
        VEC_PUSH(&queries, (struct query){.path = &node->path_portid.drpath,
                                          .attribute = IB_ATTR_NODE_DESC,
                                          .about = (uint32_t)nodes.count});
        VEC_PUSH(&nodes, node);
    }
    int status = mad_port_ask(port, &queries, take_description, nodes.items, err);
    free(queries.items);
    free(nodes.items);
    return status;
}

struct table_reading {
    struct fabric *fabric;
    uint32_t *missing; /* by node: blocks that have not come */
};

static void take_block(void *state, const struct query *query, uint8_t *data)
{
    struct table_reading *reading = state;
    memcpy(reading->fabric->nodes.items[query->about].table + (size_t)query->modifier * TABLE_BLOCK,
           data, TABLE_BLOCK);
    reading->missing[query->about]--;
}

/* Switch by switch within each block, so that no switch gets a burst. A table with a hole is
 * dropped. */
static int read_tables(struct mad_port *port, ibnd_fabric_t *found, struct fabric *fabric,
                       struct error *err)
{
    struct table_reading reading = {fabric, xcalloc(fabric->nodes.count, sizeof(uint32_t))};
    query_list switches = {0}, queries = {0};
    uint32_t most = 0;
    for (ibnd_node_t *given = found->switches; given; given = given->type_next) {
        uint32_t at = fabric_node_by_guid(fabric, given->guid);
        uint32_t top =
            unicast((uint16_t)mad_get_field(given->switchinfo, 0, IB_SW_LINEAR_FDB_TOP_F));
        if (at == INDEX_NONE || !top)
            continue;
        uint32_t blocks = reading.missing[at] = top / TABLE_BLOCK + 1;
        fabric->nodes.items[at].table = xcalloc(blocks, TABLE_BLOCK);
        fabric->nodes.items[at].table_size = top + 1;
        most = blocks > most ? blocks : most;
        VEC_PUSH(&switches, (struct query){.path = &given->path_portid.drpath,
                                           .attribute = IB_ATTR_LINEARFORWTBL,
                                           .about = at});
    }
    for (uint32_t block = 0; block < most; block++) {
        VEC_FOR (query, &switches) {
            query->modifier = block;
            if (block < reading.missing[query->about])
                VEC_PUSH(&queries, *query);
        }
    }
    int status = mad_port_ask(port, &queries, take_block, &reading, err);
    VEC_FOR (query, &switches) {
        struct fabric_node *node = &fabric->nodes.items[query->about];
        if (reading.missing[query->about]) {
            free(node->table);
            node->table = NULL;
            node->table_size = 0;
        }
    }
    free(switches.items);
    free(queries.items);
    free(reading.missing);
    return status;
}

struct fabric *poller_discover(const struct live_options *options, struct mad_port **port,
                               struct error *err)
{
    /* The library opens the port itself, but does not say why it could not. */
    if (!(*port = mad_port_open(options, err)))
        return NULL;
    mad_port_close(*port);
    *port = NULL;
    int64_t started = nanoseconds_on(CLOCK_REALTIME);
    ibnd_config_t config = {.max_smps = (unsigned)mad_port_subnet_window(options),
                            .timeout_ms = (unsigned)options->timeout_ms,
                            .retries = (unsigned)options->retries,
                            .flags = IBND_CONFIG_MLX_EPI};
    ibnd_fabric_t *found = ibnd_discover_fabric(*options->device ? (char *)options->device : NULL,
                                                options->port, NULL, &config);
    if (!found || !found->nodes) {
        error_set(err, "the discovery failed: this node's own adapter does not answer; see whether "
                       "ibnetdiscover works");
        ibnd_destroy_fabric(found);
        return NULL;
    }
    if (!(*port = mad_port_open(options, err)) || ask_lost_descriptions(*port, found, err) < 0) {
        ibnd_destroy_fabric(found);
        return NULL;
    }
    struct fabric_builder *builder = fabric_builder_create();
    for (ibnd_node_t *node = found->nodes; node; node = node->next)
        add_node(builder, node);
    struct fabric *fabric = fabric_builder_finish(builder);
    fabric->time_ns = started;
    if (options->tables && read_tables(*port, found, fabric, err) < 0) {
        fabric_destroy(fabric);
        fabric = NULL;
    }
    ibnd_destroy_fabric(found);
    return fabric;
}
