/* The columns of the tables of what happens inside the MPI library. */
#include "record/rows_internals.h"

static const struct column variable_columns[] = {
    COLUMN(variable_row, variable),
    COLUMN(variable_row, name),
    COLUMN(variable_row, kind),
    COLUMN(variable_row, description),
};
const struct table_kind variable_table = TABLE_KIND("variable", variable_row, variable_columns);

static const struct column reading_columns[] = {
    COLUMN_STEPS(reading_row, process), COLUMN(reading_row, variable), COLUMN(reading_row, peer),
    COLUMN(reading_row, latest),        COLUMN(reading_row, peak),
};
const struct table_kind reading_table = TABLE_KIND("reading", reading_row, reading_columns);

static const struct column inner_columns[] = {
    COLUMN_STEPS(inner_row, process), COLUMN(inner_row, region),   COLUMN(inner_row, call),
    COLUMN(inner_row, peer),          COLUMN(inner_row, messages), COLUMN(inner_row, bytes),
};
const struct table_kind inner_table = TABLE_KIND("inner", inner_row, inner_columns);
