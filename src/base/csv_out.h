/* Writes CSV (RFC 4180 quoting, UTF-8, LF) in which no cell can become a spreadsheet formula. */
#ifndef SONDE_BASE_CSV_OUT_H
#define SONDE_BASE_CSV_OUT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Start with `(struct csv_out){.file = out}`. Write errors are left in the file's error flag. */
struct csv_out {
    FILE *file;
    bool in_row;
};

/* Each writes the next cell. Text that a spreadsheet would evaluate gets an apostrophe before it.
 * NULL and NaN are empty cells. Numbers read back exactly. */
void csv_out_text(struct csv_out *csv, const char *text);
void csv_out_number(struct csv_out *csv, double number);
void csv_out_integer(struct csv_out *csv, int64_t integer);
void csv_out_count(struct csv_out *csv, uint64_t count);

void csv_out_end_row(struct csv_out *csv);

#endif
