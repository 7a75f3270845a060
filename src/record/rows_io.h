/* The tables of file I/O, under the conventions of record/rows.h.
 *
 * Every operation is counted once in `io_total`. It is also either one row of `io_event` or part of
 * a row of `io_fold`, in the frame of its total or an earlier one. So sum totals for exact figures,
 * and use events for times, sizes and patterns. */
#ifndef SONDE_RECORD_ROWS_IO_H
#define SONDE_RECORD_ROWS_IO_H

#include "record/io_terms.h"
#include "record/table.h"

/* One path in one layer, or one dataset. Shared by the stream's processes. Rows that differ in
 * `kind` or `dataset` may have one path and layer, and then add up: standard output and error sent
 * to one file, or an HDF5 file (its opens, flushes and closes) and its datasets (the bytes).
 * A dataset's row is written again, whole, when its dimensions change. */
struct io_file_row {
    uint32_t file;
    uint32_t layer; /* enum io_layer */
    uint32_t kind;  /* enum io_file_kind */

    /* Absolute, and any bytes. A standard stream that leads to no recorded file is "<STDIN>",
     * "<STDOUT>" or "<STDERR>", and IO_OTHERS is "<OTHER FILES>". */
    const char *path;
    const char *mount, *fs_type; /* as in "/scratch" and "lustre"; "" if unknown */

    /* For IO_DATASET; otherwise "" and -1. */
    const char *dataset;    /* as in "/fields/density" */
    const char *dimensions; /* as in "64x128"; "" for a scalar */
    int32_t ndims;
    int64_t points; /* in the whole dataset */
    int64_t element_bytes;
};

/* Operations that ended in this interval, the folded ones included. Rows with one key add up. */
struct io_total_row {
    uint32_t process, file, region;
    uint32_t op;    /* enum io_op */
    uint32_t flags; /* enum io_flag */
    uint64_t count, bytes, ns;
};

/* One operation. A thread's events come in the order in which they ended; threads interleave in
 * batches. Rank and host are those of the process and the stream.
 *
 * The Darshan-LDMS connector's running counters are not stored, since they follow from the events
 * and folds of one process and file, in order: `cnt` and `total` count and sum a class of
 * operations, `max_byte` is the greatest offset + length - 1, `switches` counts changes between
 * reading and writing, `flushes` counts IO_FLUSH, and `pt_sel`, `reg_hslab` and `irreg_hslab` count
 * flags. All but `switches`, which a fold leaves as a lower bound, stay exact. */
struct io_event_row {
    uint32_t process, thread, file, region;
    uint32_t op, flags;
    int64_t began;
    uint64_t ns;

    /* Bytes from the file's start, for a read or write, or where a seek led; else, or if unknown,
     * -1. For a dataset: where the selection's bounding box starts, in row-major order. */
    int64_t offset;
    uint64_t length; /* bytes moved; for a dataset, points selected times `element_bytes` */
};

/* Operations that came faster than the agent took them, and so have no events. They are already in
 * `io_total`. All lie between `began` and `ended`. */
struct io_fold_row {
    uint32_t process, file, region;
    uint32_t op, flags;
    uint64_t count, bytes, ns;
    int64_t began, ended;
    int64_t max_byte; /* the greatest offset + length - 1 of folded operations so far, or -1 */
};

/* The kernel's count of a process's reads and writes, without its children's, against what the
 * wrappers saw. These are levels: a later row replaces an earlier one. A process without a row was
 * not measured. The unseen part is raw system calls and the C library's own I/O (read-ahead of
 * stdio, the dynamic loader); pipes, sockets and excluded paths that wrappers saw are not in it. */
struct io_unseen_row {
    uint32_t process;
    uint64_t kernel_read, kernel_written; /* rchar and wchar of /proc/PID/io, since it started */
    uint64_t unseen_read, unseen_written;
};

/* A process whose I/O is not recorded, or in part only, has a gap row whose `what` is "io". */
extern const struct table_kind io_file_table, io_total_table, io_event_table, io_fold_table,
    io_unseen_table;

#endif
