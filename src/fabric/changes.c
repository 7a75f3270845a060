/* Compares two discoveries. */
#include "fabric/changes.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

const char *fabric_change_code(enum fabric_change_kind kind)
{
    static const char *const codes[] = {"node-added", "node-removed", "node-renamed", "lid-changed",
                                        "link-up",    "link-down",    "link-rate",    "routes"};
    return codes[kind];
}

void fabric_changes_clear(fabric_changes *changes)
{
    VEC_FOR (change, changes)
        free(change->text);
    free(changes->items);
    *changes = (fabric_changes){0};
}

/* Takes `rest`, which ends the sentence. */
static void add_node_change(fabric_changes *changes, enum fabric_change_kind kind,
                            const struct fabric_node *node, char *rest)
{
    char *text = xformat("The %s %s (%s) %s.", fabric_kind_name(node->kind), fabric_node_name(node),
                         fabric_guid_text(node->guid).text, rest);
    VEC_PUSH(changes, (struct fabric_change){kind, {node->guid}, .text = text});
    free(rest);
}

static void add_link_change(fabric_changes *changes, enum fabric_change_kind kind,
                            const struct fabric *fabric, const struct fabric_link *link, char *rest)
{
    char *name = fabric_link_name(fabric, link->ends[0]);
    struct fabric_change change = {kind, .text = xformat("The link between %s %s.", name, rest)};
    for (int end = 0; end < 2; end++) {
        change.guid[end] = fabric_port_node(fabric, link->ends[end])->guid;
        change.port[end] = fabric->ports.items[link->ends[end]].number;
    }
    VEC_PUSH(changes, change);
    free(name);
    free(rest);
}

static uint32_t same_port(const struct fabric *from, uint32_t port, const struct fabric *to)
{
    return fabric_port_by_guid(to, fabric_port_node(from, port)->guid,
                               from->ports.items[port].number);
}

static const struct fabric_link *same_link(const struct fabric *from,
                                           const struct fabric_link *link, const struct fabric *to)
{
    uint32_t a = same_port(from, link->ends[0], to), b = same_port(from, link->ends[1], to);
    if (a == INDEX_NONE || b == INDEX_NONE || to->ports.items[a].peer != b)
        return NULL;
    return &to->links.items[to->ports.items[a].link];
}

static bool is_silent(const struct fabric *before, const struct fabric_link *link,
                      const struct fabric *after)
{
    for (int end = 0; end < 2; end++) {
        uint32_t port = same_port(before, link->ends[end], after);
        if (port != INDEX_NONE && after->ports.items[port].silent)
            return true;
    }
    return false;
}

static void compare_links(const struct fabric *before, const struct fabric *after,
                          fabric_changes *changes)
{
    VEC_FOR (link, &before->links)
        if (!same_link(before, link, after))
            add_link_change(
                changes, CHANGE_LINK_DOWN, before, link,
                xstrdup(is_silent(before, link, after) ? "no longer answers" : "went down"));
    VEC_FOR (link, &after->links) {
        const struct fabric_link *old = same_link(after, link, before);
        if (!old)
            add_link_change(changes, CHANGE_LINK_UP, after, link,
                            xformat("came up at %s", fabric_rate_text(link->rate).text));
        else if (!fabric_rate_equal(old->rate, link->rate))
            add_link_change(changes, CHANGE_LINK_RATE, after, link,
                            xformat("went from %s to %s", fabric_rate_text(old->rate).text,
                                    fabric_rate_text(link->rate).text));
    }
}

static uint8_t entry(const struct fabric_node *node, uint32_t lid)
{
    return lid < node->table_size ? node->table[lid] : FABRIC_NO_ROUTE;
}

static size_t changed_entries(const struct fabric_node *old, const struct fabric_node *node)
{
    if (!old->table || !node->table)
        return 0;
    uint32_t size = old->table_size > node->table_size ? old->table_size : node->table_size;
    size_t changed = 0;
    for (uint32_t lid = 1; lid < size; lid++)
        changed += entry(old, lid) != entry(node, lid);
    return changed;
}

void fabric_compare(const struct fabric *before, const struct fabric *after,
                    fabric_changes *changes)
{
    VEC_FOR (node, &before->nodes)
        if (fabric_node_by_guid(after, node->guid) == INDEX_NONE)
            add_node_change(changes, CHANGE_NODE_REMOVED, node, xstrdup("is gone"));
    size_t entries = 0, switches = 0;
    VEC_FOR (node, &after->nodes) {
        uint32_t at = fabric_node_by_guid(before, node->guid);
        if (at == INDEX_NONE) {
            add_node_change(changes, CHANGE_NODE_ADDED, node, xstrdup("has appeared"));
            continue;
        }
        const struct fabric_node *old = &before->nodes.items[at];
        if (strcmp(old->description, node->description) != 0)
            add_node_change(changes, CHANGE_NODE_RENAMED, node,
                            xformat("called itself \"%s\" before", old->description));
        if (old->lid != node->lid)
            add_node_change(changes, CHANGE_LID, node,
                            xformat("went from LID %d to LID %d", old->lid, node->lid));
        size_t changed = changed_entries(old, node);
        entries += changed;
        switches += changed > 0;
    }
    compare_links(before, after, changes);
    if (entries) {
        char *text = xformat("%zu route%s changed in %zu forwarding table%s.", entries,
                             text_plural((double)entries), switches, text_plural((double)switches));
        VEC_PUSH(changes, (struct fabric_change){CHANGE_ROUTES, .text = text});
    }
}
