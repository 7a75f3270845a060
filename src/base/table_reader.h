/* The one reader of users' text tables, however they were typed or saved.
 *
 * It finds the separator (comma, semicolon, tab, pipe or blanks, or Excel's "sep=" line) and the
 * header, and passes over title rows, blank rows, rulers, repeats of the header, and comments
 * (#, % or //). The header itself may be a comment. Messages start with the file and line. */
#ifndef SONDE_BASE_TABLE_READER_H
#define SONDE_BASE_TABLE_READER_H

#include "base/line_reader.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    TABLE_NO_COLUMN = -1
};

struct table_field {
    /* As in "src|source|from", the best first. Letter case, blanks and punctuation count for
     * nothing, but a unit does: "Time (ms)" is "time ms", not "time". */
    const char *names;
    bool optional;
};

struct table_request {
    /* The header is the first row that names every field that is not optional. */
    const struct table_field *fields;
    size_t field_count;

    /* Without such a row, accept rows of numbers, each perhaps after a label. A matrix's row of
     * numbered column labels is then the first row. See table_reader_named. */
    bool header_optional;

    /* Accept rows of any length. Otherwise a row with too many cells is an error, as is one with
     * too few where blanks separate them. */
    bool ragged;
};

struct table_reader;

/* Reads what is left of `lines`, which must outlive the result. A failure takes no line, so
 * another request or parser can be tried. */
struct table_reader *table_reader_over(struct line_reader *lines,
                                       const struct table_request *request, struct error *err);
void table_reader_close(struct table_reader *reader);

/* Whether the header that was asked for is there. If not, no field has a column, and the headings
 * are those of the row of words just above the numbers, if there is one. */
bool table_reader_named(const struct table_reader *reader);

/* The column of the request's `field`th field, or of any names, or TABLE_NO_COLUMN. */
int table_reader_field(const struct table_reader *reader, size_t field);
int table_reader_column(const struct table_reader *reader, const char *names);

/* NULL after the last. */
const char *table_reader_heading(const struct table_reader *reader, int column);

/* Moves to the next row. Returns 1, 0 at the end, or -1. */
int table_reader_next(struct table_reader *reader, struct error *err);

/* The row's cells, up to the last that is not empty. */
size_t table_reader_width(const struct table_reader *reader);

/* The line on which the row starts. */
size_t table_reader_line(const struct table_reader *reader);

/* Valid until the next row. "" for a column that the row lacks, and for TABLE_NO_COLUMN. */
const char *table_reader_text(const struct table_reader *reader, int column);

/* Whether the cell is empty, or says so: "-", "NA", "n/a", "NaN", "null" and their like. */
bool table_reader_missing(const struct table_reader *reader, int column);

/* These take decimal commas and digit grouping. A spelling such as 1,234 is settled by the other
 * numbers in its column or file, or else refused. A count is whole and not negative. */
int table_reader_number(struct table_reader *reader, int column, double *value, struct error *err);
int table_reader_count(struct table_reader *reader, int column, uint64_t *value, struct error *err);

/* Sets the message "FILE:LINE: ..." for the row. Returns -1. */
int table_reader_fail(const struct table_reader *reader, struct error *err, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
