/* Rows that only the node's service writes. */
#ifndef SONDE_RECORD_ROWS_SERVICE_H
#define SONDE_RECORD_ROWS_SERVICE_H

#include "record/table.h"

/* What a task's processes read and wrote in an interval: rchar and wchar of /proc/PID/io. That is
 * files, pipes and sockets alike, so it is never added to file I/O. No row means not measured. */
struct kernel_io_row {
    uint32_t process;
    int64_t read_bytes, written_bytes;
};

extern const struct table_kind kernel_io_table;

#endif
