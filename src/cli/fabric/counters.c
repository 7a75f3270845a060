/* `sonde fabric counters`: one sweep, of the fabric or of this node's own ports. */
#include "base/buffer.h"
#include "base/text.h"
#include "base/text_table.h"
#include "base/units.h"
#include "cli/fabric/actions.h"
#include "fabric/local.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define COUNTER_HEADINGS "Sent|Received|?Wait ticks|<Errors"

static void add_count(struct text_table *table, const struct fabric_reading *reading,
                      enum fabric_counter counter, struct quantity (*unit)(double))
{
    double value = (double)reading->values[counter] * fabric_counters[counter].scale;
    if (fabric_reading_saturated(reading, counter))
        text_table_text(table, "saturated");
    else
        text_table_text(table, reading->present >> counter & 1 ? unit(value).text : "-");
}

/* The errors are spelt out on a line of their own, so that none is cut. */
static void add_reading(struct text_table *table, const struct fabric_reading *reading)
{
    add_count(table, reading, COUNTER_DATA_SENT, units_bytes);
    add_count(table, reading, COUNTER_DATA_RECEIVED, units_bytes);
    add_count(table, reading, COUNTER_WAIT, units_count);
    struct buffer errors = {0};
    double sum = 0;
    for (int counter = COUNTER_SYMBOL_ERRORS; counter < FABRIC_COUNTERS; counter++) {
        if (!(reading->present >> counter & 1) || !reading->values[counter])
            continue;
        sum += (double)reading->values[counter];
        buffer_printf(&errors, "%s%s: %s%s", errors.length ? ", " : "  ",
                      fabric_counters[counter].words, units_exact(reading->values[counter]).text,
                      fabric_reading_saturated(reading, counter) ? " (saturated)" : "");
    }
    text_table_text(table, !reading->present                           ? "no answer"
                           : reading->present >> COUNTER_SYMBOL_ERRORS ? units_count(sum).text
                                                                       : "-");
    if (errors.length)
        text_table_note(table, "%s", buffer_text(&errors));
    free(errors.data);
}

static void print_sweep(const struct fabric *fabric, const struct fabric_sweep *sweep)
{
    struct text_table *table = text_table_create("<Node|Port|?<Peer|" COUNTER_HEADINGS);
    VEC_FOR (reading, &sweep->readings) {
        uint32_t port = fabric_port_by_guid(fabric, reading->guid, reading->port);
        uint32_t peer = fabric->ports.items[port].peer;
        text_table_text(table, fabric_node_name(fabric_port_node(fabric, port)));
        text_table_cell(table, "%d", reading->port);
        text_table_text(
            table, peer == INDEX_NONE ? "-" : fabric_node_name(fabric_port_node(fabric, peer)));
        add_reading(table, reading);
    }
    text_table_finish(table, stdout);
}

static bool is_linked(const struct fabric_port *port)
{
    return port->peer != INDEX_NONE || port->silent;
}

/* A port that has lost its link still holds the errors that tell why. */
static void drop_unused_ports(const struct fabric *fabric, struct fabric_sweep *sweep)
{
    size_t kept = 0;
    VEC_FOR (reading, &sweep->readings) {
        uint32_t at = fabric_port_by_guid(fabric, reading->guid, reading->port);
        bool used = is_linked(&fabric->ports.items[at]);
        for (int counter = 0; counter < FABRIC_COUNTERS; counter++)
            used |= reading->present >> counter & 1 && reading->values[counter];
        if (used)
            sweep->readings.items[kept++] = *reading;
    }
    sweep->readings.count = kept;
}

/* Takes the object, and prints it but for its last `cut` characters. */
static void print_piece(const char *before, json_t *object, int cut)
{
    char *text = json_dumps(object, 0);
    printf("%s%.*s", before, (int)strlen(text) - cut, text);
    free(text);
    json_decref(object);
}

/* Port by port, since a whole document in memory costs as much as the sweep. */
static int print_sweep_json(const struct fabric *fabric, const struct fabric_sweep *sweep,
                            struct error *err)
{
    json_t *document = json_out_document();
    json_put_number(document, "time", (double)sweep->time_ns / 1e9);
    json_put_number(document, "seconds", sweep->seconds);
    json_put_array(document, "ports");
    print_piece("", document, strlen("]}"));
    VEC_FOR (reading, &sweep->readings) {
        uint32_t at = fabric_port_by_guid(fabric, reading->guid, reading->port);
        json_t *port = fabric_port_json(fabric, at);
        json_put_bool(port, "linked", is_linked(&fabric->ports.items[at]));
        json_put_bool(port, "answered", reading->present);
        fabric_put_reading(port, reading);
        print_piece(reading == sweep->readings.items ? "\n " : ",\n ", port, 0);
    }
    puts("\n]}");
    return ferror(stdout) ? error_system(err, errno, "cannot write the JSON") : 0;
}

static int show_fabric(const struct fabric_request *request, struct error *err)
{
    struct fabric_live *live;
    struct fabric *fabric = fabric_load(request, &live, err);
    if (!fabric)
        return -1;
    struct fabric_sweep sweep;
    int status = fabric_live_sweep(live, &sweep, err);
    fabric_live_close(live);
    drop_unused_ports(fabric, &sweep);
    size_t silent = 0;
    VEC_FOR (reading, &sweep.readings)
        silent += !reading->present;
    if (status == 0 && silent == sweep.readings.count)
        status = error_set(err, "no port answered; is a subnet manager running? See sminfo");
    else if (silent)
        command_say("%zu of %zu ports did not answer", silent, sweep.readings.count);
    if (status == 0 && request->json)
        status = print_sweep_json(fabric, &sweep, err);
    else if (status == 0)
        print_sweep(fabric, &sweep);
    free(sweep.readings.items);
    fabric_destroy(fabric);
    return status;
}

static const char *layer_of(const struct local_port *port)
{
    return port->roce ? "RoCE" : "InfiniBand";
}

static json_t *local_json(const local_ports *ports)
{
    json_t *document = json_out_document(), *array = json_put_array(document, "ports");
    VEC_FOR (port, ports) {
        json_t *object = json_push_object(array);
        uint64_t guid = port->reading.guid;
        json_put_text(object, "guid", guid ? fabric_guid_text(guid).text : NULL);
        json_put_text(object, "node", port->name);
        json_put_integer(object, "port", port->reading.port);
        json_put_text(object, "link_layer", layer_of(port));
        json_put_bool(object, "active", port->active);
        json_put_number(object, "bits_per_second", port->rate);
        json_put_bool(object, "answered", port->reading.present);
        fabric_put_reading(object, &port->reading);
    }
    return document;
}

static void print_local(const local_ports *ports)
{
    struct text_table *table = text_table_create("<Port|<Kind|<State|Gb/s|" COUNTER_HEADINGS);
    VEC_FOR (port, ports) {
        text_table_text(table, port->name);
        text_table_text(table, layer_of(port));
        text_table_text(table, port->active ? "active" : "down");
        if (port->rate > 0)
            text_table_cell(table, "%g", port->rate / 1e9);
        else
            text_table_text(table, "-");
        add_reading(table, &port->reading);
    }
    text_table_finish(table, stdout);
}

static int show_local(const struct fabric_request *request, struct error *err)
{
    local_ports ports = local_ports_find(settings_text(request->settings, "system-root"));
    VEC_FOR (port, &ports)
        local_port_read(port, UINT32_MAX);
    int status = 0;
    if (!ports.count)
        status = error_set(err, "this node has no InfiniBand or RoCE adapter");
    else if (request->json)
        status = fabric_print_json(local_json(&ports), err);
    else
        print_local(&ports);
    local_ports_clear(&ports);
    return status;
}

int fabric_show_counters(const struct fabric_request *request, struct error *err)
{
    return (settings_switch(request->settings, "local") ? show_local : show_fabric)(request, err);
}
