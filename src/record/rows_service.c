/* The columns of the service's rows. */
#include "record/rows_service.h"

static const struct column kernel_io_columns[] = {
    COLUMN_STEPS(kernel_io_row, process),
    COLUMN(kernel_io_row, read_bytes),
    COLUMN(kernel_io_row, written_bytes),
};
const struct table_kind kernel_io_table = TABLE_KIND("kernel_io", kernel_io_row, kernel_io_columns);
