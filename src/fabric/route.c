/* Follows forwarding tables, and finds the ports that users name. */
#include "fabric/route.h"

#include "base/number.h"
#include "base/suggest.h"
#include "fabric/read/scan.h"

#include <stdlib.h>
#include <string.h>

static int fail_at(const struct fabric_node *node, const char *what, int lid, struct error *err)
{
    if (!err)
        return -1;
    return error_set(err, "no route to LID %d: the %s %s (%s) %s", lid,
                     fabric_kind_name(node->kind), fabric_node_name(node),
                     fabric_guid_text(node->guid).text, what);
}

int fabric_route(const struct fabric *fabric, uint32_t from, uint32_t to,
                 struct fabric_route *route, struct error *err)
{
    const struct fabric_port *ports = fabric->ports.items;
    const struct fabric_node *goal = fabric_port_node(fabric, to);
    int lid = ports[to].lid;
    route->count = 0;
    for (uint32_t at = from;;) {
        const struct fabric_node *node = fabric_port_node(fabric, at);
        if (at == to || (node == goal && node->kind == FABRIC_SWITCH))
            return 0;
        if (!lid)
            return fail_at(goal, "has no LID; is a subnet manager running?", lid, err);
        if (route->count == ROUTE_MOST_PORTS)
            return fail_at(node, "is on a loop", lid, err);
        uint32_t out = at;
        if (node->kind == FABRIC_SWITCH) {
            if (!node->table)
                return fail_at(node, "has no known forwarding table", lid, err);
            int number = (uint32_t)lid < node->table_size ? node->table[lid] : FABRIC_NO_ROUTE;
            if (!number || number > node->port_count)
                return fail_at(node, "has no entry for it", lid, err);
            out = node->first_port + number - 1;
        } else if (route->count) {
            return fail_at(node, "is where the tables lead instead", lid, err);
        }
        if (ports[out].peer == INDEX_NONE)
            return fail_at(node, "sends it to a port without a link", lid, err);
        route->ports[route->count++] = out;
        at = ports[out].peer;
    }
}

/* Its first port with a link, or else its first. */
static uint32_t port_of(const struct fabric *fabric, const struct fabric_node *node)
{
    for (uint32_t port = node->first_port; port < node->first_port + node->port_count; port++)
        if (fabric->ports.items[port].peer != INDEX_NONE)
            return port;
    return node->port_count ? node->first_port : INDEX_NONE;
}

static uint32_t by_guid(const struct fabric *fabric, uint64_t guid)
{
    for (uint32_t port = 0; guid && port < fabric->ports.count; port++)
        if (fabric->ports.items[port].guid == guid)
            return port;
    uint32_t node = fabric_node_by_guid(fabric, guid);
    return node == INDEX_NONE ? node : port_of(fabric, &fabric->nodes.items[node]);
}

static uint32_t by_lid(const struct fabric *fabric, uint64_t lid)
{
    for (uint32_t port = 0; lid && port < fabric->ports.count; port++)
        if (fabric->ports.items[port].lid == lid)
            return port;
    return INDEX_NONE;
}

static uint32_t by_number(const struct fabric *fabric, const char *text)
{
    uint64_t number;
    const char *end = text;
    if (number_take_digits(&end, UINT16_MAX, &number) && !*end)
        return by_lid(fabric, number);
    char *rest = (char *)text;
    if (strncasecmp(text, "0x", 2) != 0 || !scan_hexadecimal(&rest, &number) || *rest)
        return INDEX_NONE;
    return strlen(text) > strlen("0xffff") ? by_guid(fabric, number) : by_lid(fabric, number);
}

uint32_t fabric_endpoint(const struct fabric *fabric, const char *text, struct error *err)
{
    uint32_t host = fabric_host_by_name(fabric, text), found = INDEX_NONE;
    if (host != INDEX_NONE && fabric->hosts.items[host].rails.count)
        return fabric->hosts.items[host].rails.items[0];
    VEC_FOR (node, &fabric->nodes) {
        if (strcmp(fabric_node_name(node), text) != 0 && strcmp(node->description, text) != 0)
            continue;
        if (found != INDEX_NONE) {
            error_set(err, "several nodes are called \"%s\": give a GUID, such as %s or %s", text,
                      fabric_guid_text(fabric_port_node(fabric, found)->guid).text,
                      fabric_guid_text(node->guid).text);
            return INDEX_NONE;
        }
        found = port_of(fabric, node);
    }
    if (found != INDEX_NONE || (found = by_number(fabric, text)) != INDEX_NONE)
        return found;
    struct suggestion suggestion = {.typed = text};
    VEC_FOR (known, &fabric->hosts)
        suggestion_consider(&suggestion, known->name);
    error_set(err, "the fabric has no host, node, GUID or LID \"%s\"", text);
    suggestion_explain(&suggestion, "", err);
    return INDEX_NONE;
}
