/* The tables of a fabric's topology and of a sweep of its counters. A message is the frames of one
 * stream: a head first, and the other tables in the order below. */
#ifndef SONDE_RECORD_ROWS_FABRIC_H
#define SONDE_RECORD_ROWS_FABRIC_H

#include "record/table.h"

enum {
    FABRIC_ROW_COUNTERS = 17,
    FABRIC_ROW_ROUTES = 8,
};

struct fabric_head_row {
    uint32_t is_sweep;
    int64_t time;
    uint64_t rows;     /* in the other tables, so that a cut message shows */
    uint64_t topology; /* a sweep's: the digest of what was swept */
    double seconds;    /* a sweep's */
};

/* By ascending GUID. */
struct fabric_node_row {
    uint64_t guid;
    uint32_t kind, ports, lid, adaptive;
    int32_t table_size; /* -1 without a table */
    const char *description, *label;
};

/* `node` and `peer` count node rows. Widths are lanes, and speeds as in fabric/speed.h. */
struct fabric_port_row {
    uint32_t node, port;
    int32_t peer;
    uint32_t peer_port;
    uint64_t guid;
    uint32_t lid, lmc, silent, width, speed, best_width, best_speed;
};

/* The next out ports of a node's table, the first in the lowest byte. */
struct fabric_route_row {
    uint32_t node;
    uint64_t ports;
};

/* The fields are those of fabric/counters.h. */
struct fabric_reading_row {
    uint64_t guid;
    uint32_t port, present, wide;
    int64_t time;
    uint64_t values[FABRIC_ROW_COUNTERS];
};

extern const struct table_kind fabric_head_table, fabric_node_table, fabric_port_table,
    fabric_route_table, fabric_reading_table;

#endif
