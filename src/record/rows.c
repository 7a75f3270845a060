/* The columns of the tables that describe nodes and processes. */
#include "record/rows.h"

static const struct column node_columns[] = {
    COLUMN(node_row, host),    COLUMN(node_row, boot_id),      COLUMN(node_row, kernel),
    COLUMN(node_row, version), COLUMN(node_row, started),      COLUMN(node_row, interval_ns),
    COLUMN(node_row, cpus),    COLUMN(node_row, memory_bytes),
};
const struct table_kind node_table = TABLE_KIND("node", node_row, node_columns);

static const struct column fact_columns[] = {
    COLUMN_STEPS(fact_row, process),
    COLUMN(fact_row, key),
    COLUMN(fact_row, value),
};
const struct table_kind fact_table = TABLE_KIND("fact", fact_row, fact_columns);

static const struct column gap_columns[] = {
    COLUMN_STEPS(gap_row, process),
    COLUMN(gap_row, what),
    COLUMN(gap_row, why),
};
const struct table_kind gap_table = TABLE_KIND("gap", gap_row, gap_columns);

static const struct column process_columns[] = {
    COLUMN_STEPS(process_row, process),
    COLUMN(process_row, parent),
    COLUMN(process_row, pid),
    COLUMN(process_row, identity),
    COLUMN(process_row, world),
    COLUMN(process_row, rank),
    COLUMN(process_row, ranks),
    COLUMN(process_row, started),
    COLUMN(process_row, init_began),
    COLUMN(process_row, init_ended),
    COLUMN(process_row, finalize_began),
    COLUMN(process_row, finalize_ended),
    COLUMN(process_row, exited),
    COLUMN(process_row, ended),
    COLUMN(process_row, thread_level),
    COLUMN(process_row, forked),
    COLUMN(process_row, sync_mode),
    COLUMN(process_row, library),
    COLUMN(process_row, executable),
    COLUMN(process_row, command),
    COLUMN(process_row, cpus),
};
const struct table_kind process_table = TABLE_KIND("process", process_row, process_columns);

static const struct column usage_columns[] = {
    COLUMN_STEPS(usage_row, process),
    COLUMN(usage_row, user_ns),
    COLUMN(usage_row, system_ns),
    COLUMN(usage_row, run_queue_ns),
    COLUMN(usage_row, involuntary_switches),
    COLUMN(usage_row, resident_bytes),
    COLUMN(usage_row, virtual_bytes),
    COLUMN(usage_row, peak_resident_bytes),
    COLUMN(usage_row, threads),
};
const struct table_kind usage_table = TABLE_KIND("usage", usage_row, usage_columns);

static const struct column symbol_columns[] = {
    COLUMN(symbol_row, symbol),   COLUMN(symbol_row, module), COLUMN(symbol_row, address),
    COLUMN(symbol_row, function), COLUMN(symbol_row, file),   COLUMN(symbol_row, line),
    COLUMN(symbol_row, note),
};
const struct table_kind symbol_table = TABLE_KIND("symbol", symbol_row, symbol_columns);

static const struct column region_columns[] = {
    COLUMN(region_row, region),
    COLUMN(region_row, parent),
    COLUMN(region_row, name),
};
const struct table_kind region_table = TABLE_KIND("region", region_row, region_columns);

static const struct column region_time_columns[] = {
    COLUMN_STEPS(region_time_row, process),
    COLUMN(region_time_row, region),
    COLUMN(region_time_row, count),
    COLUMN(region_time_row, ns),
};
const struct table_kind region_time_table =
    TABLE_KIND("region_time", region_time_row, region_time_columns);

static const struct column end_columns[] = {
    COLUMN(end_row, reason),
};
const struct table_kind end_table = TABLE_KIND("end", end_row, end_columns);
