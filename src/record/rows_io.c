/* The columns of the tables of file I/O. */
#include "record/rows_io.h"

static const struct column file_columns[] = {
    COLUMN_STEPS(io_file_row, file),    COLUMN(io_file_row, layer),
    COLUMN(io_file_row, kind),          COLUMN(io_file_row, path),
    COLUMN(io_file_row, mount),         COLUMN(io_file_row, fs_type),
    COLUMN(io_file_row, dataset),       COLUMN(io_file_row, dimensions),
    COLUMN(io_file_row, ndims),         COLUMN(io_file_row, points),
    COLUMN(io_file_row, element_bytes),
};
const struct table_kind io_file_table = TABLE_KIND("io_file", io_file_row, file_columns);

static const struct column total_columns[] = {
    COLUMN_STEPS(io_total_row, process), COLUMN_STEPS(io_total_row, file),
    COLUMN(io_total_row, region),        COLUMN(io_total_row, op),
    COLUMN(io_total_row, flags),         COLUMN(io_total_row, count),
    COLUMN(io_total_row, bytes),         COLUMN(io_total_row, ns),
};
const struct table_kind io_total_table = TABLE_KIND("io_total", io_total_row, total_columns);

static const struct column event_columns[] = {
    COLUMN_STEPS(io_event_row, process),
    COLUMN(io_event_row, thread),
    COLUMN_STEPS(io_event_row, file),
    COLUMN(io_event_row, region),
    COLUMN(io_event_row, op),
    COLUMN(io_event_row, flags),
    COLUMN_STEPS(io_event_row, began),
    COLUMN(io_event_row, ns),
    COLUMN_STEPS(io_event_row, offset),
    COLUMN(io_event_row, length),
};
const struct table_kind io_event_table = TABLE_KIND("io_event", io_event_row, event_columns);

static const struct column fold_columns[] = {
    COLUMN_STEPS(io_fold_row, process), COLUMN_STEPS(io_fold_row, file),
    COLUMN(io_fold_row, region),        COLUMN(io_fold_row, op),
    COLUMN(io_fold_row, flags),         COLUMN(io_fold_row, count),
    COLUMN(io_fold_row, bytes),         COLUMN(io_fold_row, ns),
    COLUMN_STEPS(io_fold_row, began),   COLUMN_STEPS(io_fold_row, ended),
    COLUMN(io_fold_row, max_byte),
};
const struct table_kind io_fold_table = TABLE_KIND("io_fold", io_fold_row, fold_columns);

static const struct column unseen_columns[] = {
    COLUMN_STEPS(io_unseen_row, process),  COLUMN(io_unseen_row, kernel_read),
    COLUMN(io_unseen_row, kernel_written), COLUMN(io_unseen_row, unseen_read),
    COLUMN(io_unseen_row, unseen_written),
};
const struct table_kind io_unseen_table = TABLE_KIND("io_unseen", io_unseen_row, unseen_columns);
