/* Gathers nodes and links, checks that they agree, and numbers them. */
#include "fabric/builder.h"

#include "base/limits.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* Until the end, a port's `node` and `peer` are numbers in the order first seen. */
struct fabric_builder {
    struct index node_index, port_index;
    VEC(struct fabric_node) nodes;
    VEC(struct fabric_port) ports;
    VEC(bool) counted; /* by node: its `port_count` was stated, not inferred */
    size_t all_ports;
};

struct fabric_builder *fabric_builder_create(void)
{
    return xcalloc(1, sizeof(struct fabric_builder));
}

void fabric_builder_destroy(struct fabric_builder *builder)
{
    if (!builder)
        return;
    VEC_FOR (node, &builder->nodes)
        free(node->description);
    free(builder->nodes.items);
    free(builder->ports.items);
    free(builder->counted.items);
    index_clear(&builder->node_index);
    index_clear(&builder->port_index);
    free(builder);
}

static char *trimmed(const char *text)
{
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length && strchr(" \t", text[length - 1]))
        length--;
    return xstrndup(text, length);
}

static int merge_lid(uint16_t *known, const struct fabric_end *end, struct error *err)
{
    if (end->lid > LIMIT_SUBNET_LIDS)
        return error_set(err, "LID %d is past the last of a subnet, %d", end->lid,
                         LIMIT_SUBNET_LIDS);
    if (*known && end->lid && *known != end->lid)
        return error_set(err, "%s has LID %d here, and LID %d before",
                         fabric_guid_text(end->guid).text, end->lid, *known);
    *known = *known ? *known : end->lid;
    return 0;
}

static int merge_port_count(struct fabric_builder *builder, uint32_t at,
                            const struct fabric_end *end, struct error *err)
{
    struct fabric_node *node = &builder->nodes.items[at];
    bool *counted = &builder->counted.items[at];
    int stated = *counted ? node->port_count : end->port_count;
    int highest = end->port > node->port_count ? end->port : node->port_count;
    if (end->port_count && end->port_count != stated)
        return error_set(err, "%s has %d ports here, and %d before",
                         fabric_guid_text(end->guid).text, end->port_count, stated);
    if (stated && highest > stated)
        return error_set(err, "%s has no port %d: its last is %d", fabric_guid_text(end->guid).text,
                         highest, stated);
    int count = stated ? stated : highest;
    if (count > FABRIC_MOST_PORTS)
        return error_set(err, "a node has at most %d ports", FABRIC_MOST_PORTS);
    builder->all_ports += count - node->port_count;
    node->port_count = (uint8_t)count;
    *counted = stated;
    if (builder->all_ports > FABRIC_MOST_PORTS_IN_ALL)
        return error_set(err, "there are more than %d ports", FABRIC_MOST_PORTS_IN_ALL);
    return 0;
}

static uint32_t add_node(struct fabric_builder *builder, const struct fabric_end *end,
                         struct error *err)
{
    bool added;
    uint32_t at = index_add(&builder->node_index, 0, end->guid, &added);
    if (added) {
        VEC_PUSH(&builder->nodes, (struct fabric_node){.guid = end->guid, .kind = end->kind});
        VEC_PUSH(&builder->counted, false);
    }
    struct fabric_node *node = &builder->nodes.items[at];
    if (end->description && !node->description)
        node->description = trimmed(end->description);
    int status = 0;
    if (builder->nodes.count > FABRIC_MOST_NODES)
        status = error_set(err, "there are more than %d nodes", FABRIC_MOST_NODES);
    else if (end->description && strlen(end->description) > FABRIC_MOST_NAME_BYTES)
        status = error_set(err, "a node's name has at most %d bytes", FABRIC_MOST_NAME_BYTES);
    else if (node->kind != end->kind)
        status =
            error_set(err, "%s is listed both as %s and as %s", fabric_guid_text(end->guid).text,
                      fabric_kind_name(node->kind), fabric_kind_name(end->kind));
    else if (node->kind == FABRIC_SWITCH)
        status = merge_lid(&node->lid, end, err);
    return status < 0 || merge_port_count(builder, at, end, err) < 0 ? INDEX_NONE : at;
}

static int add_end(struct fabric_builder *builder, const struct fabric_end *end, uint32_t *at,
                   struct error *err)
{
    uint32_t node = add_node(builder, end, err);
    if (node == INDEX_NONE || !end->port)
        return node == INDEX_NONE ? -1 : 0;
    bool added;
    *at = index_add(&builder->port_index, node, end->port, &added);
    if (added)
        VEC_PUSH(&builder->ports,
                 (struct fabric_port){.node = node, .number = end->port, .peer = INDEX_NONE});
    struct fabric_port *port = &builder->ports.items[*at];
    port->rate = fabric_rate_common(port->rate, end->rate);
    port->best = fabric_rate_common(port->best, end->best);
    port->silent |= end->silent;
    if (end->kind == FABRIC_SWITCH)
        return 0;
    port->lmc = port->lmc ? port->lmc : end->lmc;
    port->guid = port->guid ? port->guid : end->port_guid;
    return merge_lid(&port->lid, end, err);
}

int fabric_builder_add(struct fabric_builder *builder, const struct fabric_end *end,
                       struct error *err)
{
    uint32_t port;
    return add_end(builder, end, &port, err);
}

static int check_free(const struct fabric_builder *builder, uint32_t at, uint32_t wanted,
                      struct error *err)
{
    const struct fabric_port *port = &builder->ports.items[at];
    if (port->peer == INDEX_NONE || port->peer == wanted)
        return 0;
    const struct fabric_port *peer = &builder->ports.items[port->peer];
    return error_set(err, "port %d of %s already has a link, to port %d of %s", port->number,
                     fabric_guid_text(builder->nodes.items[port->node].guid).text, peer->number,
                     fabric_guid_text(builder->nodes.items[peer->node].guid).text);
}

int fabric_builder_link(struct fabric_builder *builder, const struct fabric_end *a,
                        const struct fabric_end *b, struct error *err)
{
    uint32_t first = 0, second = 0;
    if (!a->port || !b->port)
        return error_set(err, "port 0 cannot have a link");
    if (a->guid == b->guid && a->port == b->port)
        return error_set(err, "port %d of %s is linked to itself", a->port,
                         fabric_guid_text(a->guid).text);
    if (add_end(builder, a, &first, err) < 0 || add_end(builder, b, &second, err) < 0 ||
        check_free(builder, first, second, err) < 0 || check_free(builder, second, first, err) < 0)
        return -1;
    builder->ports.items[first].peer = second;
    builder->ports.items[second].peer = first;
    return 0;
}

static int compare_nodes(const void *left, const void *right)
{
    return COMPARE(((const struct fabric_node *)left)->guid,
                   ((const struct fabric_node *)right)->guid);
}

/* Moves the nodes to the fabric, each with empty ports. `first_ports` gets, in the builder's order,
 * where their ports start. */
static void place_nodes(struct fabric_builder *builder, struct fabric *fabric,
                        uint32_t *first_ports)
{
    vec_sort(builder->nodes.items, builder->nodes.count, sizeof(struct fabric_node), compare_nodes);
    VEC_RESERVE(&fabric->ports, builder->all_ports);
    VEC_FOR (node, &builder->nodes) {
        node->description = node->description ? node->description : xstrdup("");
        if (node->kind == FABRIC_ADAPTER && strcasestr(node->description, "Aggregation Node"))
            node->kind = FABRIC_AGGREGATOR;
        node->first_port = (uint32_t)fabric->ports.count;
        first_ports[index_find(&builder->node_index, 0, node->guid)] = node->first_port;
        for (int number = 1; number <= node->port_count; number++)
            VEC_PUSH(&fabric->ports, (struct fabric_port){.node = (uint32_t)fabric->nodes.count,
                                                          .number = (uint8_t)number,
                                                          .lid = node->lid,
                                                          .peer = INDEX_NONE,
                                                          .link = INDEX_NONE});
        VEC_PUSH(&fabric->nodes, *node);
    }
    builder->nodes.count = 0;
}

static void number_links(struct fabric *fabric)
{
    for (uint32_t at = 0; at < fabric->ports.count; at++) {
        struct fabric_port *port = &fabric->ports.items[at];
        struct fabric_node *node = &fabric->nodes.items[port->node];
        node->lid = node->lid ? node->lid : port->lid;
        if (port->peer == INDEX_NONE || port->peer < at)
            continue;
        struct fabric_port *peer = &fabric->ports.items[port->peer];
        port->link = peer->link = (uint32_t)fabric->links.count;
        VEC_PUSH(&fabric->links, (struct fabric_link){{at, port->peer},
                                                      fabric_rate_common(port->rate, peer->rate)});
    }
}

struct fabric *fabric_builder_finish(struct fabric_builder *builder)
{
    struct fabric *fabric = xcalloc(1, sizeof *fabric);
    uint32_t *first_ports = xcalloc(builder->nodes.count, sizeof *first_ports);
    place_nodes(builder, fabric, first_ports);
    VEC_FOR (given, &builder->ports) {
        struct fabric_port *port =
            &fabric->ports.items[first_ports[given->node] + given->number - 1];
        struct fabric_port whole = *given;
        whole.node = port->node;
        whole.lid = port->lid ? port->lid : given->lid;
        whole.link = INDEX_NONE;
        if (given->peer != INDEX_NONE) {
            const struct fabric_port *peer = &builder->ports.items[given->peer];
            whole.peer = first_ports[peer->node] + peer->number - 1;
        }
        *port = whole;
    }
    free(first_ports);
    fabric_builder_destroy(builder);
    number_links(fabric);
    fabric_find_hosts(fabric);
    return fabric;
}

void fabric_set_table(struct fabric_node *node, const uint8_t *table, uint32_t size)
{
    node->table = xrealloc(node->table, size + 1, 1);
    node->table_size = size;
    if (size)
        memcpy(node->table, table, size);
}
