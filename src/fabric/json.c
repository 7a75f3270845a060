/* The fabric's results as JSON. */
#include "fabric/json.h"

static void put_guid(json_t *object, const char *key, uint64_t guid)
{
    json_put_text(object, key, fabric_guid_text(guid).text);
}

static json_t *node_json(const struct fabric_node *node)
{
    json_t *object = json_object();
    put_guid(object, "guid", node->guid);
    json_put_text(object, "node", fabric_node_name(node));
    return object;
}

json_t *fabric_port_json(const struct fabric *fabric, uint32_t port)
{
    json_t *object = node_json(fabric_port_node(fabric, port));
    json_put_integer(object, "port", fabric->ports.items[port].number);
    return object;
}

void fabric_put_reading(json_t *object, const struct fabric_reading *reading)
{
    json_t *saturated = json_array();
    for (int counter = 0; counter < FABRIC_COUNTERS; counter++) {
        const struct fabric_counter_info *info = &fabric_counters[counter];
        uint64_t value = reading->values[counter];
        if (!(reading->present >> counter & 1))
            json_put_null(object, info->key);
        else if (value > UINT64_MAX / info->scale)
            json_put_number(object, info->key, (double)value * info->scale);
        else
            json_put_count(object, info->key, value * info->scale);
        if (fabric_reading_saturated(reading, counter))
            json_array_append_new(saturated, json_out_text(info->key));
    }
    json_object_set_new(object, "saturated", saturated);
}

static json_t *push_node(json_t *array, const struct fabric_node *node)
{
    json_t *object = node_json(node);
    json_put_text(object, "description", node->description);
    json_put_natural(object, "lid", node->lid ? node->lid : -1);
    json_put_integer(object, "ports", node->port_count);
    json_array_append_new(array, object);
    return object;
}

static void push_link(json_t *array, const struct fabric *fabric, const struct fabric_link *link)
{
    json_t *object = json_push_object(array);
    json_object_set_new(object, "from", fabric_port_json(fabric, link->ends[0]));
    json_object_set_new(object, "to", fabric_port_json(fabric, link->ends[1]));
    json_put_natural(object, "width", link->rate.width ? link->rate.width : -1);
    json_put_text(object, "speed", fabric_speed_name(link->rate.speed));
    json_put_number(object, "bytes_per_second", fabric_rate_bytes(link->rate));
}

json_t *fabric_json(const struct fabric *fabric)
{
    json_t *document = json_out_document();
    json_t *switches = json_put_array(document, "switches");
    json_t *hosts = json_put_array(document, "hosts");
    json_t *others = json_put_array(document, "other_nodes");
    json_t *links = json_put_array(document, "links");
    json_t *silent = json_put_array(document, "silent_ports");
    VEC_FOR (node, &fabric->nodes) {
        if (node->kind == FABRIC_SWITCH)
            json_put_integer(push_node(switches, node), "tier", node->tier);
        else if (node->kind != FABRIC_ADAPTER)
            json_put_text(push_node(others, node), "kind", fabric_kind_name(node->kind));
    }
    VEC_FOR (host, &fabric->hosts) {
        json_t *object = json_push_object(hosts);
        json_put_text(object, "name", host->name);
        json_put_bool(object, "named", host->named);
        json_t *adapters = json_put_array(object, "adapters");
        VEC_FOR (adapter, &host->adapters)
            push_node(adapters, &fabric->nodes.items[*adapter]);
    }
    VEC_FOR (link, &fabric->links)
        push_link(links, fabric, link);
    for (uint32_t port = 0; port < fabric->ports.count; port++)
        if (fabric->ports.items[port].silent)
            json_array_append_new(silent, fabric_port_json(fabric, port));
    return document;
}

json_t *fabric_route_json(const struct fabric *fabric, const struct fabric_route *route)
{
    json_t *document = json_out_document(), *hops = json_put_array(document, "hops");
    for (int i = 0; i < route->count; i++) {
        const struct fabric_port *port = &fabric->ports.items[route->ports[i]];
        const struct fabric_node *node = &fabric->nodes.items[port->node];
        if (node->kind != FABRIC_SWITCH)
            continue;
        json_t *hop = node_json(node);
        uint32_t in = i ? fabric->ports.items[route->ports[i - 1]].peer : INDEX_NONE;
        json_put_integer(hop, "in_port", in == INDEX_NONE ? 0 : fabric->ports.items[in].number);
        json_put_integer(hop, "out_port", port->number);
        json_array_append_new(hops, hop);
    }
    return document;
}

static json_t *push_coded(json_t *array, const char *code, const char *text)
{
    json_t *object = json_push_object(array);
    json_put_text(object, "code", code);
    json_put_text(object, "text", text);
    return object;
}

static void put_ends(json_t *object, const uint64_t guid[2], const uint8_t port[2])
{
    json_t *ends = json_put_array(object, "ends");
    for (int i = 0; i < 2 && (guid[i] || port[i]); i++) {
        json_t *end = json_push_object(ends);
        put_guid(end, "guid", guid[i]);
        json_put_natural(end, "port", port[i] ? port[i] : -1);
    }
}

json_t *fabric_changes_json(const fabric_changes *changes)
{
    json_t *array = json_array();
    VEC_FOR (change, changes)
        put_ends(push_coded(array, fabric_change_code(change->kind), change->text), change->guid,
                 change->port);
    return array;
}

json_t *fabric_findings_json(const fabric_findings *findings)
{
    json_t *array = json_array();
    VEC_FOR (finding, findings) {
        json_t *object = push_coded(array, fabric_finding_code(finding->kind), finding->text);
        put_ends(object, finding->guid, finding->port);
        json_put_number(object, "value", finding->value);
        json_put_text(object, "job", finding->job);
    }
    return array;
}

json_t *fabric_caveats_json(unsigned caveats)
{
    json_t *array = json_array();
    for (unsigned flag = 1; flag < CAVEAT_END; flag <<= 1)
        if (caveats & flag)
            push_coded(array, fabric_caveat_code(flag), fabric_caveat_text(flag));
    return array;
}
