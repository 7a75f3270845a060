/* The tables of what happens inside the MPI library, under the conventions of record/rows.h. */
#ifndef SONDE_RECORD_ROWS_INTERNALS_H
#define SONDE_RECORD_ROWS_INTERNALS_H

#include "record/table.h"

/* An MPI_T performance variable. Shared by the stream's processes. */
struct variable_row {
    uint32_t variable;
    const char *name;
    const char *kind; /* its class, as in "counter" */
    const char *description;
};

/* Levels. An interval without a row has the `latest` of the row before. */
struct reading_row {
    uint32_t process, variable;
    int32_t peer; /* a world rank; PEER_NONE for the variable's whole sum */
    double latest, peak;
};

/* What the library sent to one rank from within one collective function. */
struct inner_row {
    uint32_t process, region;
    const char *call;
    int32_t peer;
    uint64_t messages, bytes;
};

extern const struct table_kind variable_table, reading_table, inner_table;

#endif
