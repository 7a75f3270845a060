/* The columns of the fabric's tables. */
#include "record/rows_fabric.h"

#define VALUE(name, number)                                                                        \
    {                                                                                              \
        name, COLUMN_U64, offsetof(struct fabric_reading_row, values[number])                      \
    }

static const struct column head_columns[] = {
    COLUMN(fabric_head_row, is_sweep), COLUMN(fabric_head_row, time),
    COLUMN(fabric_head_row, rows),     COLUMN(fabric_head_row, topology),
    COLUMN(fabric_head_row, seconds),
};
const struct table_kind fabric_head_table =
    TABLE_KIND("fabric_head", fabric_head_row, head_columns);

static const struct column node_columns[] = {
    COLUMN_STEPS(fabric_node_row, guid),  COLUMN(fabric_node_row, kind),
    COLUMN(fabric_node_row, ports),       COLUMN(fabric_node_row, lid),
    COLUMN(fabric_node_row, adaptive),    COLUMN(fabric_node_row, table_size),
    COLUMN(fabric_node_row, description), COLUMN(fabric_node_row, label),
};
const struct table_kind fabric_node_table =
    TABLE_KIND("fabric_node", fabric_node_row, node_columns);

static const struct column port_columns[] = {
    COLUMN_STEPS(fabric_port_row, node), COLUMN(fabric_port_row, port),
    COLUMN(fabric_port_row, peer),       COLUMN(fabric_port_row, peer_port),
    COLUMN(fabric_port_row, guid),       COLUMN(fabric_port_row, lid),
    COLUMN(fabric_port_row, lmc),        COLUMN(fabric_port_row, silent),
    COLUMN(fabric_port_row, width),      COLUMN(fabric_port_row, speed),
    COLUMN(fabric_port_row, best_width), COLUMN(fabric_port_row, best_speed),
};
const struct table_kind fabric_port_table =
    TABLE_KIND("fabric_port", fabric_port_row, port_columns);

static const struct column route_columns[] = {
    COLUMN_STEPS(fabric_route_row, node),
    COLUMN(fabric_route_row, ports),
};
const struct table_kind fabric_route_table =
    TABLE_KIND("fabric_route", fabric_route_row, route_columns);

static const struct column reading_columns[] = {
    COLUMN_STEPS(fabric_reading_row, guid),
    COLUMN(fabric_reading_row, port),
    COLUMN(fabric_reading_row, present),
    COLUMN(fabric_reading_row, wide),
    COLUMN_STEPS(fabric_reading_row, time),
    VALUE("words_sent", 0),
    VALUE("words_received", 1),
    VALUE("packets_sent", 2),
    VALUE("packets_received", 3),
    VALUE("wait_ticks", 4),
    VALUE("symbol_errors", 5),
    VALUE("link_recoveries", 6),
    VALUE("link_downed", 7),
    VALUE("receive_errors", 8),
    VALUE("remote_errors", 9),
    VALUE("relay_errors", 10),
    VALUE("send_discards", 11),
    VALUE("send_constraint_errors", 12),
    VALUE("receive_constraint_errors", 13),
    VALUE("integrity_errors", 14),
    VALUE("buffer_overruns", 15),
    VALUE("vl15_dropped", 16),
};
const struct table_kind fabric_reading_table =
    TABLE_KIND("fabric_reading", fabric_reading_row, reading_columns);
