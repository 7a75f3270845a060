/* Which adapters belong to one host, and how far each switch is from the hosts. */
#include "base/hash.h"
#include "base/memory.h"
#include "fabric/fabric.h"

#include <stdlib.h>
#include <string.h>

enum {
    LEAF_FACTOR = 4 /* a switch with this many times another's hosts is below it */
};

/* A driver sets the description to "HOST DEVICE". Until then it is the maker's own. Returns NULL
 * for that, and otherwise a name that the caller frees. */
static char *host_in(const char *text)
{
    static const char *const makers[] = {"Mellanox Technologies", "ConnectX", "QLogic",
                                         "InfiniPath", "Infiniband HCA"};
    static const char *const nobody[] = {"localhost", "localhost.localdomain", "(none)", "@"};
    for (size_t i = 0; i < COUNT_OF(makers); i++)
        if (strstr(text, makers[i]))
            return NULL;
    text += strspn(text, " \t");
    char *name = xstrndup(text, strcspn(text, " \t"));
    bool real = *name && strncmp(name, "HCA-", 4) != 0;
    for (size_t i = 0; i < COUNT_OF(nobody); i++)
        real &= strcmp(name, nobody[i]) != 0;
    if (real)
        return name;
    free(name);
    return NULL;
}

static uint32_t add_host(struct fabric *fabric, const char *name, bool named)
{
    uint32_t host = names_add(&fabric->host_names, name);
    if (host < fabric->hosts.count)
        return host;
    VEC_PUSH(&fabric->hosts, (struct fabric_host){fabric->host_names.texts.items[host], named});
    bool added;
    size_t length = strcspn(name, ".");
    uint32_t at = index_add(&fabric->short_names, hash_bytes(name, length), length, &added);
    VEC_EXTEND(&fabric->short_hosts, at + 1);
    fabric->short_hosts.items[at] = added ? host : INDEX_NONE;
    return host;
}

struct adapter {
    const char *description;
    uint32_t node;
};

static int compare_adapters(const void *left, const void *right)
{
    const struct adapter *a = left, *b = right;
    int order = strverscmp(a->description, b->description);
    return order ? order : COMPARE(a->node, b->node);
}

static void add_adapter(struct fabric *fabric, uint32_t at)
{
    struct fabric_node *node = &fabric->nodes.items[at];
    char *name = host_in(node->description);
    if (!name && node->label)
        name = host_in(node->label);
    node->host = add_host(fabric, name ? name : fabric_guid_text(node->guid).text, name != NULL);
    free(name);
    struct fabric_host *host = &fabric->hosts.items[node->host];
    VEC_PUSH(&host->adapters, at);
    for (uint32_t port = node->first_port; port < node->first_port + node->port_count; port++)
        if (fabric->ports.items[port].peer != INDEX_NONE)
            VEC_PUSH(&host->rails, port);
}

/* The node behind a port if it is of that kind, or INDEX_NONE. */
static uint32_t neighbour(const struct fabric *fabric, uint32_t port, enum fabric_kind kind)
{
    uint32_t peer = fabric->ports.items[port].peer;
    if (peer == INDEX_NONE || fabric_port_node(fabric, peer)->kind != kind)
        return INDEX_NONE;
    return fabric->ports.items[peer].node;
}

/* A spine with a management host or two is still no leaf. */
static bool is_leaf(const struct fabric *fabric, uint32_t at, const uint32_t *adapters)
{
    const struct fabric_node *node = &fabric->nodes.items[at];
    int switches = 0, fuller = 0;
    for (uint32_t i = 0; i < node->port_count; i++) {
        uint32_t other = neighbour(fabric, node->first_port + i, FABRIC_SWITCH);
        switches += other != INDEX_NONE;
        fuller += other != INDEX_NONE && adapters[other] >= LEAF_FACTOR * adapters[at];
    }
    return node->kind == FABRIC_SWITCH && adapters[at] && 2 * fuller <= switches;
}

static void find_tiers(struct fabric *fabric)
{
    struct fabric_node *nodes = fabric->nodes.items;
    uint32_t *adapters = xcalloc(fabric->nodes.count, sizeof *adapters);
    for (uint32_t port = 0; port < fabric->ports.count; port++)
        adapters[fabric->ports.items[port].node] +=
            neighbour(fabric, port, FABRIC_ADAPTER) != INDEX_NONE;
    uint32_t *queue = xcalloc(fabric->nodes.count, sizeof *queue), queued = 0;
    for (uint32_t at = 0; at < fabric->nodes.count; at++) {
        nodes[at].tier = is_leaf(fabric, at, adapters);
        if (nodes[at].tier)
            queue[queued++] = at;
    }
    for (uint32_t next = 0; next < queued; next++) {
        const struct fabric_node *node = &nodes[queue[next]];
        for (uint32_t i = 0; i < node->port_count; i++) {
            uint32_t other = neighbour(fabric, node->first_port + i, FABRIC_SWITCH);
            if (other != INDEX_NONE && !nodes[other].tier) {
                nodes[other].tier = node->tier + 1;
                queue[queued++] = other;
            }
        }
    }
    VEC_FOR (node, &fabric->nodes)
        if (node->kind == FABRIC_SWITCH && !node->tier)
            node->tier = 1;
    free(queue);
    free(adapters);
}

void fabric_find_hosts(struct fabric *fabric)
{
    fabric_forget_hosts(fabric);
    VEC(struct adapter) adapters = {0};
    for (uint32_t at = 0; at < fabric->nodes.count; at++) {
        struct fabric_node *node = &fabric->nodes.items[at];
        node->host = INDEX_NONE;
        if (node->kind == FABRIC_ADAPTER)
            VEC_PUSH(&adapters, (struct adapter){node->description, at});
    }
    vec_sort(adapters.items, adapters.count, sizeof *adapters.items, compare_adapters);
    VEC_FOR (adapter, &adapters)
        add_adapter(fabric, adapter->node);
    free(adapters.items);
    find_tiers(fabric);
}

void fabric_forget_hosts(struct fabric *fabric)
{
    VEC_FOR (host, &fabric->hosts) {
        free(host->adapters.items);
        free(host->rails.items);
    }
    free(fabric->hosts.items);
    free(fabric->short_hosts.items);
    memset(&fabric->hosts, 0, sizeof fabric->hosts);
    memset(&fabric->short_hosts, 0, sizeof fabric->short_hosts);
    names_clear(&fabric->host_names);
    index_clear(&fabric->short_names);
}

uint32_t fabric_host_by_name(const struct fabric *fabric, const char *name)
{
    uint32_t host = names_find(&fabric->host_names, name);
    if (host != INDEX_NONE)
        return host;
    size_t length = strcspn(name, ".");
    uint32_t at = index_find(&fabric->short_names, hash_bytes(name, length), length);
    host = at == INDEX_NONE ? at : fabric->short_hosts.items[at];
    bool other_domain =
        host != INDEX_NONE && name[length] && strchr(fabric->hosts.items[host].name, '.');
    return other_domain ? INDEX_NONE : host;
}

uint32_t fabric_host_switch(const struct fabric *fabric, uint32_t host)
{
    const struct fabric_host *own = &fabric->hosts.items[host];
    return own->rails.count ? neighbour(fabric, own->rails.items[0], FABRIC_SWITCH) : INDEX_NONE;
}
