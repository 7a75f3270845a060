/* The tables of a node's health, under the conventions of record/rows.h. They describe the whole
 * node, other people's processes included, and need no process row. -1 is "not measured". */
#ifndef SONDE_RECORD_ROWS_HEALTH_H
#define SONDE_RECORD_ROWS_HEALTH_H

#include "record/table.h"

/* One sample: what happened in the `ns` before `time`. */
struct health_row {
    int64_t time;
    uint64_t ns;

    /* Summed over the cores. `user_ns` includes nice time, and `system_ns` interrupts. */
    int64_t user_ns, system_ns, iowait_ns, steal_ns, idle_ns;
    int64_t running, blocked; /* levels: processes ready to run, and waiting for I/O */

    /* Pressure stall: time in which some task waited for the resource, or all did. */
    int64_t cpu_stall_ns, memory_stall_ns, io_stall_ns, io_full_stall_ns;

    int64_t memory_bytes, available_bytes, dirty_bytes, writeback_bytes, swapped_bytes; /* levels */
};

enum health_device_kind {
    HEALTH_DISK = 0,    /* a whole disk, and nothing that is stacked on one */
    HEALTH_NETWORK = 1, /* an interface: it reads what it receives. Its operations are packets */
    HEALTH_NFS = 2,     /* a mount. Its operations are requests, and its errors retransmissions */
    HEALTH_LUSTRE = 3,  /* a file system. Its operations are requests to all its servers */
    HEALTH_DEVICE_KINDS,
};

/* A device over the span of the health_row with the same `time`. An idle device has a row only if
 * it is the first of its kind, which tells "idle" from "not measured". */
struct health_device_row {
    int64_t time;
    uint32_t kind; /* enum health_device_kind */
    const char *name;
    int64_t read_bytes, written_bytes, operations, errors;
    int64_t wait_ns; /* summed over the operations, queueing included */
    int64_t busy_ns; /* with any operation in flight */
};

/* One core over the same span, if asked for. */
struct health_core_row {
    int64_t time;
    uint32_t core;
    int64_t user_ns, system_ns, iowait_ns, steal_ns, idle_ns;
};

/* Within a frame, health rows come before the other two. */
extern const struct table_kind health_table, health_device_table, health_core_table;

#endif
