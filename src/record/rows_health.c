/* The columns of the tables of node health. */
#include "record/rows_health.h"

static const struct column health_columns[] = {
    COLUMN_STEPS(health_row, time),       COLUMN(health_row, ns),
    COLUMN(health_row, user_ns),          COLUMN(health_row, system_ns),
    COLUMN(health_row, iowait_ns),        COLUMN(health_row, steal_ns),
    COLUMN(health_row, idle_ns),          COLUMN(health_row, running),
    COLUMN(health_row, blocked),          COLUMN(health_row, cpu_stall_ns),
    COLUMN(health_row, memory_stall_ns),  COLUMN(health_row, io_stall_ns),
    COLUMN(health_row, io_full_stall_ns), COLUMN(health_row, memory_bytes),
    COLUMN(health_row, available_bytes),  COLUMN(health_row, dirty_bytes),
    COLUMN(health_row, writeback_bytes),  COLUMN(health_row, swapped_bytes),
};
const struct table_kind health_table = TABLE_KIND("health", health_row, health_columns);

static const struct column device_columns[] = {
    COLUMN_STEPS(health_device_row, time),    COLUMN(health_device_row, kind),
    COLUMN(health_device_row, name),          COLUMN(health_device_row, read_bytes),
    COLUMN(health_device_row, written_bytes), COLUMN(health_device_row, operations),
    COLUMN(health_device_row, errors),        COLUMN(health_device_row, wait_ns),
    COLUMN(health_device_row, busy_ns),
};
const struct table_kind health_device_table =
    TABLE_KIND("health_device", health_device_row, device_columns);

static const struct column core_columns[] = {
    COLUMN_STEPS(health_core_row, time), COLUMN(health_core_row, core),
    COLUMN(health_core_row, user_ns),    COLUMN(health_core_row, system_ns),
    COLUMN(health_core_row, iowait_ns),  COLUMN(health_core_row, steal_ns),
    COLUMN(health_core_row, idle_ns),
};
const struct table_kind health_core_table =
    TABLE_KIND("health_core", health_core_row, core_columns);
