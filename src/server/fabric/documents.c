/* The load is rendered after every sweep, so it is written as text, with no tree of JSON. */
#include "server/fabric/documents.h"

#include "base/number.h"
#include "server/request.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct port_id port_id_of(const struct fabric *fabric, uint32_t port)
{
    const struct fabric_port *end = &fabric->ports.items[port];
    return (struct port_id){fabric->nodes.items[end->node].guid, end->number};
}

const char *guid_parse(const char *text, uint64_t *guid)
{
    size_t digits = strncmp(text, "0x", 2) == 0 ? strspn(text + 2, "0123456789abcdefABCDEF") : 0;
    if (digits < 1 || digits > 16)
        return NULL;
    *guid = strtoull(text, NULL, 16);
    return text + 2 + digits;
}

bool port_id_parse(const char *text, struct port_id *id)
{
    const char *at = guid_parse(text, &id->guid);
    uint64_t number;
    if (!at || *at++ != ':' || !number_take_digits(&at, FABRIC_MOST_PORTS, &number) || *at)
        return false;
    id->number = (unsigned)number;
    return true;
}

struct link_id port_id_text(struct port_id id)
{
    struct link_id name;
    snprintf(name.text, sizeof name.text, "%s:%u", fabric_guid_text(id.guid).text,
             (uint8_t)id.number);
    return name;
}

struct link_id link_id_between(struct port_id a, struct port_id b)
{
    return port_id_text(port_id_before(a, b) ? a : b);
}

uint32_t linked_port(const struct fabric *fabric, struct port_id id)
{
    uint32_t port = fabric_port_by_guid(fabric, id.guid, id.number);
    return port != INDEX_NONE && fabric->ports.items[port].link != INDEX_NONE ? port : INDEX_NONE;
}

struct link_id link_id_at(const struct fabric *fabric, uint32_t port)
{
    return link_id_between(port_id_of(fabric, port),
                           port_id_of(fabric, fabric->ports.items[port].peer));
}

json_t *node_name_json(const struct fabric *fabric, uint32_t node)
{
    const struct fabric_node *self = &fabric->nodes.items[node];
    const struct fabric_host *host =
        self->host == INDEX_NONE ? NULL : &fabric->hosts.items[self->host];
    const char *name =
        host && host->named && host->adapters.count == 1 ? host->name : fabric_node_name(self);
    return json_out_text(*name ? name : fabric_guid_text(self->guid).text);
}

json_t *end_json(struct port_id id, json_t *name)
{
    return json_pack("{s:s, s:o, s:i}", "guid", fabric_guid_text(id.guid).text, "name", name,
                     "port", (int)id.number);
}

json_t *port_json(const struct fabric *fabric, uint32_t port)
{
    return end_json(port_id_of(fabric, port),
                    node_name_json(fabric, fabric->ports.items[port].node));
}

json_t *direction_json(const struct fabric *fabric, uint32_t port)
{
    return json_pack("{s:s, s:o, s:o}", "link", link_id_at(fabric, port).text, "from",
                     port_json(fabric, port), "to",
                     port_json(fabric, fabric->ports.items[port].peer));
}

/* Takes the value. */
static void append_json(struct buffer *out, const char *lead, json_t *value)
{
    buffer_append(out, lead, strlen(lead));
    json_append(out, value);
    json_decref(value);
}

static void append_whole(struct buffer *out, const char *lead, double value)
{
    if (isfinite(value))
        buffer_printf(out, "%s%" PRIu64, lead, (uint64_t)fmin(0x1p63, round(value)));
    else
        buffer_printf(out, "%snull", lead);
}

static json_t *node_json(const struct fabric *fabric, uint32_t number)
{
    const struct fabric_node *node = &fabric->nodes.items[number];
    json_t *object = json_object();
    json_put_text(object, "guid", fabric_guid_text(node->guid).text);
    json_put_text(object, "kind", fabric_kind_name(node->kind));
    json_object_set_new(object, "name", node_name_json(fabric, number));
    json_put_text(object, "description", node->description);
    json_put_text(object, "label", node->label);
    json_put_text(object, "host",
                  node->host == INDEX_NONE ? NULL : fabric->hosts.items[node->host].name);
    json_t *lids = json_put_array(object, "lids");
    if (node->lid)
        json_array_append_new(lids, json_integer(node->lid));
    for (uint32_t port = node->first_port; port < node->first_port + node->port_count; port++) {
        uint16_t lid = fabric->ports.items[port].lid;
        if (lid && lid != node->lid)
            json_array_append_new(lids, json_integer(lid));
    }
    json_put_integer(object, "tier", node->tier);
    json_put_integer(object, "ports", node->port_count);
    return object;
}

void topology_document(const struct snapshot *snapshot, struct buffer *out)
{
    const struct fabric *fabric = snapshot->fabric;
    buffer_printf(out, "{\"schema\":1,\"id\":\"%" PRId64 "\"", snapshot->id);
    append_json(out, ",\"since\":", json_out_number((double)snapshot->id / 1e9));
    buffer_printf(out, ",\"nodes\":[");
    for (uint32_t node = 0; node < fabric->nodes.count; node++)
        append_json(out, node ? "," : "", node_json(fabric, node));
    buffer_printf(out, "],\"links\":[");
    VEC_FOR (link, &fabric->links) {
        const struct fabric_port *a = &fabric->ports.items[link->ends[0]];
        const struct fabric_port *b = &fabric->ports.items[link->ends[1]];
        buffer_printf(out, "%s{\"a\":%u,\"a_port\":%u,\"b\":%u,\"b_port\":%u,\"speed\":\"%s\"",
                      link == fabric->links.items ? "" : ",", a->node, a->number, b->node,
                      b->number, fabric_rate_text(link->rate).text);
        append_whole(out, ",\"capacity\":", fabric_rate_bytes(link->rate));
        buffer_append(out, "}", 1);
    }
    buffer_printf(out, "]}");
}

void load_document(const struct snapshot *snapshot, const struct traffic *traffic,
                   struct span range, struct buffer *out)
{
    static const char *const keys[] = {"forward", "backward", "wait", "errors"};
    enum {
        COLUMNS = sizeof keys / sizeof *keys
    };
    const struct fabric *fabric = snapshot->fabric;
    struct buffer columns[COLUMNS] = {0};
    json_t *notes = json_object();
    bool measured = false;
    for (size_t link = 0; link < fabric->links.count; link++) {
        struct port_traffic a = traffic_sent(traffic, fabric->links.items[link].ends[0], 0);
        struct port_traffic b = traffic_sent(traffic, fabric->links.items[link].ends[1], 0);
        double at_a = a.figures[LINK_ERRORS], at_b = b.figures[LINK_ERRORS];
        double values[COLUMNS] = {a.figures[LINK_RATE], b.figures[LINK_RATE],
                                  fmax(a.figures[LINK_WAIT], b.figures[LINK_WAIT]),
                                  isnan(at_a + at_b) ? fmax(at_a, at_b) : at_a + at_b};
        for (int column = 0; column < COLUMNS; column++)
            append_whole(&columns[column], link ? "," : "", values[column]);
        measured |= !isnan(fmax(values[0], values[1]));
        char *note = traffic_notes_text(a.notes | b.notes), key[24];
        if (note) {
            snprintf(key, sizeof key, "%zu", link);
            json_put_text(notes, key, note);
        }
        free(note);
    }
    buffer_printf(out, "{\"schema\":1,\"topology\":\"%" PRId64 "\",\"labels\":\"%" PRIx64 "\"",
                  snapshot->id, snapshot->labels);
    append_json(out, ",\"fabric\":", json_out_text(snapshot->name));
    append_json(out, ",\"from\":", json_out_number((double)range.from / 1e9));
    append_json(out, ",\"to\":", json_out_number((double)range.to / 1e9));
    append_json(out, ",\"measured\":", json_boolean(measured));
    for (int column = 0; column < COLUMNS; column++) {
        buffer_printf(out, ",\"%s\":[%s]", keys[column], buffer_text(&columns[column]));
        free(columns[column].data);
    }
    append_json(out, ",\"notes\":", notes);
    buffer_append(out, "}", 1);
}
