/* `sonde fabric discover`: the topology, what is odd in it, and what has changed. */
#include "base/text.h"
#include "base/text_table.h"
#include "base/units.h"
#include "cli/fabric/actions.h"
#include "fabric/read.h"

#include <stdlib.h>
#include <string.h>

enum {
    WIDTHS = 13
};

static void add_switch(struct text_table *table, const struct fabric *fabric,
                       const struct fabric_node *node)
{
    int peers[FABRIC_KINDS] = {0};
    for (uint32_t port = node->first_port; port < node->first_port + node->port_count; port++)
        if (fabric->ports.items[port].peer != INDEX_NONE)
            peers[fabric_port_node(fabric, fabric->ports.items[port].peer)->kind]++;
    text_table_text(table, fabric_node_name(node));
    text_table_text(table, fabric_guid_text(node->guid).text);
    if (node->lid)
        text_table_cell(table, "%d", node->lid);
    else
        text_table_text(table, "-");
    text_table_cell(table, "%d", node->tier);
    text_table_cell(table, "%d", node->port_count);
    text_table_cell(table, "%d", peers[FABRIC_ADAPTER]);
    text_table_cell(table, "%d", peers[FABRIC_SWITCH]);
}

static int compare_switches(const void *left, const void *right)
{
    const struct fabric_node *a = left, *b = right;
    int order = a->tier != b->tier ? COMPARE(a->tier, b->tier)
                                   : strverscmp(fabric_node_name(a), fabric_node_name(b));
    return order ? order : COMPARE(a->guid, b->guid);
}

static void print_switches(const struct fabric *fabric)
{
    VEC(struct fabric_node) switches = {0};
    VEC_FOR (node, &fabric->nodes)
        if (node->kind == FABRIC_SWITCH)
            VEC_PUSH(&switches, *node);
    vec_sort(switches.items, switches.count, sizeof *switches.items, compare_switches);
    struct text_table *table = text_table_create("<Switch|GUID|LID|Tier|?Ports|Hosts|?Switches");
    VEC_FOR (node, &switches)
        add_switch(table, fabric, node);
    fputs(switches.count ? "\n" : "", stdout);
    text_table_finish(table, stdout);
    free(switches.items);
}

static void print_rates(const struct fabric *fabric)
{
    size_t counts[FABRIC_SPEEDS][WIDTHS] = {0};
    VEC_FOR (link, &fabric->links)
        counts[link->rate.speed][link->rate.width < WIDTHS ? link->rate.width : 0]++;
    struct text_table *table = text_table_create("<Rate|Links|Each way");
    for (int speed = FABRIC_SPEEDS - 1; speed >= 0; speed--) {
        for (int width = WIDTHS - 1; width >= 0; width--) {
            struct fabric_rate rate = {(uint8_t)width, (uint8_t)speed};
            if (!counts[speed][width])
                continue;
            text_table_text(table, fabric_rate_text(rate).text);
            text_table_text(table, units_exact(counts[speed][width]).text);
            text_table_text(table, units_byte_rate(fabric_rate_bytes(rate)).text);
        }
    }
    text_table_finish(table, stdout);
}

static void print_topology(const struct fabric *fabric)
{
    size_t kinds[FABRIC_KINDS] = {0}, unnamed = 0;
    VEC_FOR (node, &fabric->nodes)
        kinds[node->kind]++;
    VEC_FOR (host, &fabric->hosts)
        unnamed += !host->named;
    printf("Switches: %s   Hosts: %s   Adapters: %s   Links: %s\n",
           units_exact(kinds[FABRIC_SWITCH]).text, units_exact(fabric->hosts.count).text,
           units_exact(kinds[FABRIC_ADAPTER]).text, units_exact(fabric->links.count).text);
    if (kinds[FABRIC_AGGREGATOR] || kinds[FABRIC_ROUTER])
        printf("Aggregation nodes: %zu   Routers: %zu\n", kinds[FABRIC_AGGREGATOR],
               kinds[FABRIC_ROUTER]);
    if (unnamed)
        text_paragraph(stdout, "",
                       "Adapters that do not name their host: %zu. Each counts as a host, named "
                       "by its GUID; a node-name map (--names) can name them.",
                       unnamed);
    print_switches(fabric);
    fputs(fabric->links.count ? "\n" : "", stdout);
    print_rates(fabric);
}

static void print_remarks(const struct fabric *fabric, const fabric_findings *findings,
                          const fabric_changes *changes)
{
    bool any = false;
    for (uint32_t port = 0; port < fabric->ports.count; port++) {
        if (!fabric->ports.items[port].silent)
            continue;
        char *name = fabric_port_name(fabric, port);
        fputs(any ? "" : "\nFindings\n", stdout);
        text_paragraph(stdout, "  - ", "There is no answer through %s.", name);
        free(name);
        any = true;
    }
    fputs(any || !findings->count ? "" : "\nFindings\n", stdout);
    VEC_FOR (finding, findings)
        text_wrap(stdout, "  - ", finding->text, TEXT_COLUMNS);
    if (!changes)
        return;
    puts(changes->count ? "\nChanges" : "\nNothing has changed.");
    VEC_FOR (change, changes)
        text_wrap(stdout, "  - ", change->text, TEXT_COLUMNS);
}

int fabric_discover(const struct fabric_request *request, struct error *err)
{
    const char *since = settings_text(request->settings, "since");
    struct fabric *before = since ? fabric_read(since, err) : NULL;
    struct fabric *fabric = !since || before ? fabric_load(request, NULL, err) : NULL;
    if (!fabric) {
        fabric_destroy(before);
        return -1;
    }
    fabric_changes changes = {0};
    if (before)
        fabric_compare(before, fabric, &changes);
    fabric_findings findings = {0};
    struct fabric_rules *rules = fabric_rules_create(&fabric_default_thresholds);
    fabric_rules_check(rules, fabric->time_ns, fabric, NULL, NULL, &findings);
    int status = 0;
    if (request->json) {
        json_t *document = fabric_json(fabric);
        json_object_set_new(document, "findings", fabric_findings_json(&findings));
        json_object_set_new(document, "changes",
                            before ? fabric_changes_json(&changes) : json_null());
        status = fabric_print_json(document, err);
    } else {
        print_topology(fabric);
        print_remarks(fabric, &findings, before ? &changes : NULL);
    }
    fabric_rules_destroy(rules);
    fabric_findings_clear(&findings);
    fabric_changes_clear(&changes);
    fabric_destroy(before);
    fabric_destroy(fabric);
    return status;
}
