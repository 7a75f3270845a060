/* How a table's columns are stored, for the writer and the reader alone. */
#ifndef SONDE_RECORD_TABLE_LAYOUT_H
#define SONDE_RECORD_TABLE_LAYOUT_H

#include "record/table.h"

enum encoding {
    ENCODING_UNSIGNED = 1,
    ENCODING_SIGNED = 2,
    ENCODING_STEPS = 3,
    ENCODING_DOUBLE = 4,
    ENCODING_TEXT = 5,
};

static inline enum encoding encoding_of(const struct column *column)
{
    if (column->type == COLUMN_TEXT)
        return ENCODING_TEXT;
    if (column->type == COLUMN_DOUBLE)
        return ENCODING_DOUBLE;
    if (column->steps)
        return ENCODING_STEPS;
    bool is_signed = column->type == COLUMN_I32 || column->type == COLUMN_I64;
    return is_signed ? ENCODING_SIGNED : ENCODING_UNSIGNED;
}

#endif
