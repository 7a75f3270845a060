/* Turns a fabric or a sweep into frames. */
#include "fabric/wire.h"
#include "record/frame.h"
#include "record/rows_fabric.h"

#include <string.h>

_Static_assert((int)FABRIC_ROW_COUNTERS == (int)FABRIC_COUNTERS, "each counter has a column");

/* The head's shelf comes first, though its row is added last. */
static struct frame_writer *begin(void)
{
    struct frame_writer *writer = frame_writer_create(0);
    frame_writer_order(writer, &fabric_head_table);
    return writer;
}

/* No row can exceed a frame, and a message that could not be packed is refused as cut. */
static void finish(struct frame_writer *writer, const struct fabric_head_row *head,
                   struct buffer *out)
{
    frame_writer_add(writer, &fabric_head_table, head);
    frame_writer_finish(writer, head->time, out, NULL);
    frame_writer_destroy(writer);
}

static size_t add_routes(struct frame_writer *writer, const struct fabric_node *node, uint32_t at)
{
    size_t rows = 0;
    for (uint32_t lid = 0; lid < node->table_size; lid += FABRIC_ROW_ROUTES, rows++) {
        struct fabric_route_row row = {at};
        for (uint32_t i = 0; i < FABRIC_ROW_ROUTES && lid + i < node->table_size; i++)
            row.ports |= (uint64_t)node->table[lid + i] << 8 * i;
        frame_writer_add(writer, &fabric_route_table, &row);
    }
    return rows;
}

void fabric_encode(const struct fabric *fabric, struct buffer *out)
{
    struct frame_writer *writer = begin();
    struct fabric_head_row head = {.time = fabric->time_ns,
                                   .rows = fabric->nodes.count + fabric->ports.count};
    VEC_FOR (node, &fabric->nodes)
        frame_writer_add(writer, &fabric_node_table,
                         &(struct fabric_node_row){node->guid, node->kind, node->port_count,
                                                   node->lid, node->adaptive,
                                                   node->table ? (int32_t)node->table_size : -1,
                                                   node->description, node->label});
    VEC_FOR (port, &fabric->ports) {
        const struct fabric_port *peer =
            port->peer == INDEX_NONE ? NULL : &fabric->ports.items[port->peer];
        frame_writer_add(
            writer, &fabric_port_table,
            &(struct fabric_port_row){port->node, port->number, peer ? (int32_t)peer->node : -1,
                                      peer ? peer->number : 0, port->guid, port->lid, port->lmc,
                                      port->silent, port->rate.width, port->rate.speed,
                                      port->best.width, port->best.speed});
    }
    for (uint32_t at = 0; at < fabric->nodes.count; at++)
        head.rows += add_routes(writer, &fabric->nodes.items[at], at);
    finish(writer, &head, out);
}

void fabric_sweep_encode(const struct fabric_sweep *sweep, struct buffer *out)
{
    struct frame_writer *writer = begin();
    VEC_FOR (reading, &sweep->readings) {
        struct fabric_reading_row row = {reading->guid, reading->port, reading->present,
                                         reading->wide, reading->time_ns};
        memcpy(row.values, reading->values, sizeof row.values);
        frame_writer_add(writer, &fabric_reading_table, &row);
    }
    finish(writer,
           &(struct fabric_head_row){true, sweep->time_ns, sweep->readings.count, sweep->topology,
                                     sweep->seconds},
           out);
}
