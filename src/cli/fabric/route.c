/* `sonde fabric route`: the switches between two ends. */
#include "fabric/route.h"
#include "base/text_table.h"
#include "cli/fabric/actions.h"

static void print_route(const struct fabric *fabric, const struct fabric_route *route, uint32_t to)
{
    struct text_table *table = text_table_create("<Node|GUID|In|Out|<Link");
    uint32_t in = INDEX_NONE;
    for (int hop = 0; hop <= route->count; hop++) {
        bool goes_on = hop < route->count;
        uint32_t port = goes_on ? route->ports[hop] : to;
        const struct fabric_node *node = fabric_port_node(fabric, port);
        text_table_text(table, fabric_node_name(node));
        text_table_text(table, fabric_guid_text(node->guid).text);
        if (in == INDEX_NONE)
            text_table_text(table, "");
        else
            text_table_cell(table, "%d", fabric->ports.items[in].number);
        if (goes_on) {
            const struct fabric_port *out = &fabric->ports.items[port];
            text_table_cell(table, "%d", out->number);
            text_table_text(table, fabric_rate_text(fabric->links.items[out->link].rate).text);
            in = out->peer;
        }
    }
    text_table_end_row(table);
    text_table_finish(table, stdout);
}

static uint32_t find_end(const struct fabric *fabric, const char *text, struct error *err)
{
    uint32_t port = fabric_endpoint(fabric, text, err), host = fabric_host_by_name(fabric, text);
    if (host != INDEX_NONE && fabric->hosts.items[host].rails.count > 1)
        command_say("%s has %zu rails; this is the first. For another, give its name, GUID or LID",
                    text, fabric->hosts.items[host].rails.count);
    return port;
}

int fabric_show_route(const struct fabric_request *request, struct error *err)
{
    struct fabric *fabric = fabric_load(request, NULL, err);
    if (!fabric)
        return -1;
    struct fabric_route route;
    uint32_t from = find_end(fabric, request->operands[0], err);
    uint32_t to = from == INDEX_NONE ? from : find_end(fabric, request->operands[1], err);
    int status = to == INDEX_NONE ? -1 : fabric_route(fabric, from, to, &route, err);
    if (status == 0 && request->json)
        status = fabric_print_json(fabric_route_json(fabric, &route), err);
    else if (status == 0)
        print_route(fabric, &route, to);
    fabric_destroy(fabric);
    return status;
}
