/* One process's I/O totals over an interval, added up from its events and tallies. */
#ifndef SONDE_AGENT_IO_TOTALS_H
#define SONDE_AGENT_IO_TOTALS_H

#include "agent/io_files.h"
#include "record/rows_io.h"

enum {
    IO_TOTALS_NOTES = 64
};

/* Set the first two fields, and zero the rest. */
struct io_totals {
    struct io_files *files;
    struct process *process;
    VEC(struct io_total_row) rows;
    struct index index;
    struct io_totals_note {
        uint32_t file, region, what; /* as the segment has them */
        uint32_t row;                /* its number + 1, or 0 */
    } notes[IO_TOTALS_NOTES];
};

/* The row for a segment's references and live_io_what, valid until the next call. NULL, with a gap
 * row, if they are impossible. */
struct io_total_row *io_totals_row(struct io_totals *totals, uint32_t file, uint32_t region,
                                   uint32_t what);

/* Writes the rows, and frees them. */
void io_totals_write(struct io_totals *totals);

#endif
