/* Looking things up in a fabric, and naming them. */
#include "fabric/fabric.h"

#include "base/hash.h"
#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void fabric_destroy(struct fabric *fabric)
{
    if (!fabric)
        return;
    VEC_FOR (node, &fabric->nodes) {
        free(node->description);
        free(node->label);
        free(node->table);
    }
    fabric_forget_hosts(fabric);
    free(fabric->nodes.items);
    free(fabric->ports.items);
    free(fabric->links.items);
    free(fabric);
}

uint32_t fabric_node_by_guid(const struct fabric *fabric, uint64_t guid)
{
    size_t low = 0, high = fabric->nodes.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (fabric->nodes.items[middle].guid < guid)
            low = middle + 1;
        else
            high = middle;
    }
    bool found = low < fabric->nodes.count && fabric->nodes.items[low].guid == guid;
    return found ? (uint32_t)low : INDEX_NONE;
}

uint32_t fabric_port_by_guid(const struct fabric *fabric, uint64_t node_guid, unsigned number)
{
    uint32_t node = fabric_node_by_guid(fabric, node_guid);
    if (node == INDEX_NONE || !number || number > fabric->nodes.items[node].port_count)
        return INDEX_NONE;
    return fabric->nodes.items[node].first_port + number - 1;
}

const char *fabric_node_name(const struct fabric_node *node)
{
    return node->label ? node->label : node->description;
}

const char *fabric_kind_name(enum fabric_kind kind)
{
    static const char *const names[FABRIC_KINDS] = {"switch", "adapter", "aggregator", "router"};
    return names[kind];
}

struct fabric_guid_text fabric_guid_text(uint64_t guid)
{
    struct fabric_guid_text result;
    snprintf(result.text, sizeof result.text, "0x%016" PRIx64, guid);
    return result;
}

char *fabric_port_name(const struct fabric *fabric, uint32_t port)
{
    const struct fabric_node *node = fabric_port_node(fabric, port);
    struct fabric_guid_text guid = fabric_guid_text(node->guid);
    const char *name = fabric_node_name(node);
    return xformat("%s port %d", *name ? name : guid.text, fabric->ports.items[port].number);
}

char *fabric_link_name(const struct fabric *fabric, uint32_t port)
{
    char *near = fabric_port_name(fabric, port);
    char *far = fabric_port_name(fabric, fabric->ports.items[port].peer);
    char *name = xformat("%s and %s", near, far);
    free(near);
    free(far);
    return name;
}

bool fabric_set_label(struct fabric *fabric, uint64_t guid, const char *label)
{
    uint32_t at = fabric_node_by_guid(fabric, guid);
    if (at == INDEX_NONE)
        return false;
    char *copy = label ? xstrdup(label) : NULL;
    free(fabric->nodes.items[at].label);
    fabric->nodes.items[at].label = copy;
    return true;
}

uint64_t fabric_digest(const struct fabric *fabric)
{
    uint64_t hash = 0;
    VEC_FOR (node, &fabric->nodes) {
        const uint64_t parts[] = {
            node->guid,
            node->kind,
            node->port_count,
            node->lid,
            node->adaptive,
            hash_text(node->description),
            node->label ? hash_text(node->label) : 0,
            node->table ? hash_bytes(node->table, node->table_size) : 0,
        };
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            hash = hash_combine(hash, parts[i]);
    }
    VEC_FOR (port, &fabric->ports) {
        const uint8_t small[] = {port->lmc,        port->silent,     port->rate.width,
                                 port->rate.speed, port->best.width, port->best.speed};
        hash = hash_combine(hash, (uint64_t)port->peer << 16 | port->lid);
        hash = hash_combine(hash, port->guid ^ hash_bytes(small, sizeof small));
    }
    return hash ? hash : 1;
}
