/* The columns of the tables of MPI calls. */
#include "record/rows_mpi.h"

static const struct column site_columns[] = {
    COLUMN(site_row, site),
    COLUMN(site_row, call),
    COLUMN(site_row, family),
    COLUMN(site_row, symbol),
};
const struct table_kind site_table = TABLE_KIND("site", site_row, site_columns);

static const struct column call_columns[] = {
    COLUMN_STEPS(call_row, process), COLUMN(call_row, thread),         COLUMN(call_row, site),
    COLUMN(call_row, region),        COLUMN(call_row, count),          COLUMN(call_row, ns),
    COLUMN(call_row, bytes_sent),    COLUMN(call_row, bytes_received), COLUMN(call_row, barrier_ns),
};
const struct table_kind call_table = TABLE_KIND("call", call_row, call_columns);

static const struct column size_columns[] = {
    COLUMN_STEPS(size_row, process), COLUMN(size_row, site),  COLUMN(size_row, region),
    COLUMN(size_row, bucket),        COLUMN(size_row, count),
};
const struct table_kind size_table = TABLE_KIND("size", size_row, size_columns);

static const struct column peer_columns[] = {
    COLUMN_STEPS(peer_row, process),  COLUMN(peer_row, region),
    COLUMN(peer_row, traffic),        COLUMN_STEPS(peer_row, peer),
    COLUMN(peer_row, messages_sent),  COLUMN(peer_row, bytes_sent),
    COLUMN(peer_row, send_ns),        COLUMN(peer_row, messages_received),
    COLUMN(peer_row, bytes_received), COLUMN(peer_row, receive_ns),
};
const struct table_kind peer_table = TABLE_KIND("peer", peer_row, peer_columns);

static const struct column comm_columns[] = {
    COLUMN_STEPS(comm_row, process), COLUMN(comm_row, comm),     COLUMN(comm_row, parent),
    COLUMN(comm_row, rank),          COLUMN(comm_row, size),     COLUMN(comm_row, remote_size),
    COLUMN(comm_row, extents),       COLUMN(comm_row, periodic), COLUMN(comm_row, made_by),
    COLUMN(comm_row, name),
};
const struct table_kind comm_table = TABLE_KIND("comm", comm_row, comm_columns);

static const struct column collective_columns[] = {
    COLUMN_STEPS(collective_row, process),
    COLUMN(collective_row, region),
    COLUMN_STEPS(collective_row, comm),
    COLUMN(collective_row, call),
    COLUMN(collective_row, root),
    COLUMN(collective_row, count),
    COLUMN(collective_row, ns),
    COLUMN(collective_row, bytes_sent),
    COLUMN(collective_row, bytes_received),
};
const struct table_kind collective_table =
    TABLE_KIND("collective", collective_row, collective_columns);

static const struct column instance_columns[] = {
    COLUMN_STEPS(instance_row, process),
    COLUMN(instance_row, site),
    COLUMN(instance_row, region),
    COLUMN_STEPS(instance_row, comm),
    COLUMN_STEPS(instance_row, sequence),
    COLUMN(instance_row, level),
    COLUMN(instance_row, root),
    COLUMN_STEPS(instance_row, began),
    COLUMN(instance_row, ns),
};
const struct table_kind instance_table = TABLE_KIND("instance", instance_row, instance_columns);

static const struct column activity_columns[] = {
    COLUMN_STEPS(activity_row, process),
    COLUMN(activity_row, thread),
    COLUMN(activity_row, site),
    COLUMN(activity_row, inside),
    COLUMN(activity_row, ns),
    COLUMN_STEPS(activity_row, comm),
    COLUMN(activity_row, peer_count),
    COLUMN(activity_row, sources),
    COLUMN(activity_row, destinations),
};
const struct table_kind activity_table = TABLE_KIND("activity", activity_row, activity_columns);
