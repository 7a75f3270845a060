/* Adds up I/O by file, region and operation. */
#include "agent/io_totals.h"

#include "record/live_io.h"

#include <stdlib.h>

/* The row's number + 1, or 0. */
static uint32_t find_row(struct io_totals *totals, uint32_t file, uint32_t region, uint32_t what)
{
    struct process *process = totals->process;
    struct io_total_row row = {
        .process = process->row.process,
        .file = io_files_id(totals->files, process, file),
        .region = process_region(process, region),
        .op = what % (1 << LIVE_IO_OP_BITS),
        .flags = what >> LIVE_IO_OP_BITS,
    };
    if (!row.file || row.op >= IO_OPS) {
        process_damaged(process);
        return 0;
    }
    bool added;
    uint32_t number =
        index_add(&totals->index, (uint64_t)row.file << 32 | row.region, what, &added);
    if (added)
        VEC_PUSH(&totals->rows, row);
    return number + 1;
}

struct io_total_row *io_totals_row(struct io_totals *totals, uint32_t file, uint32_t region,
                                   uint32_t what)
{
    struct io_totals_note *note =
        &totals->notes[(file / LIVE_ALIGN * 7 + region / LIVE_ALIGN + what) % IO_TOTALS_NOTES];
    if (!note->row || note->file != file || note->region != region || note->what != what)
        *note = (struct io_totals_note){file, region, what, find_row(totals, file, region, what)};
    return note->row ? &totals->rows.items[note->row - 1] : NULL;
}

void io_totals_write(struct io_totals *totals)
{
    VEC_FOR (row, &totals->rows)
        recording_add(totals->process->recording, &io_total_table, row);
    free(totals->rows.items);
    index_clear(&totals->index);
    *totals = (struct io_totals){totals->files, totals->process};
}
