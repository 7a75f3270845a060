/* Tables: what frames hold. A table is stored column by column, with its own name and those of its
 * columns, so a reader skips what it does not know. A kind ties those names to a C struct. */
#ifndef SONDE_RECORD_TABLE_H
#define SONDE_RECORD_TABLE_H

#include "base/buffer.h"
#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A column that a file lacks reads as 0 if unsigned, -1 if signed, NaN, or "". So a quantity that
 * may go unmeasured is signed, with -1 for "not measured". */
enum column_type {
    COLUMN_U32,
    COLUMN_U64,
    COLUMN_I32,
    COLUMN_I64,
    COLUMN_DOUBLE,
    COLUMN_TEXT,
};

struct column {
    const char *name;
    enum column_type type;
    size_t offset;
    bool steps; /* stored as differences from the row before: for times and rising numbers */
};

#define COLUMN_TYPE_OF(value)                                                                      \
    _Generic((value), uint32_t: COLUMN_U32, uint64_t: COLUMN_U64, int32_t: COLUMN_I32,             \
             int64_t: COLUMN_I64, double: COLUMN_DOUBLE, const char *: COLUMN_TEXT)

/* The field's name is the column's name in files, so it never changes. */
#define COLUMN(row, field)                                                                         \
    {                                                                                              \
#field, COLUMN_TYPE_OF(((struct row *)0)->field), offsetof(struct row, field), false       \
    }
#define COLUMN_STEPS(row, field)                                                                   \
    {                                                                                              \
#field, COLUMN_TYPE_OF(((struct row *)0)->field), offsetof(struct row, field), true        \
    }

enum {
    TABLE_MAX_COLUMNS = 48,
    TABLE_BATCH_BYTES = 16384,
};

struct table_kind {
    const char *name;
    size_t row_size;
    const struct column *columns;
    size_t column_count;
};

#define TABLE_KIND(name, row, columns)                                                             \
    {                                                                                              \
        name, sizeof(struct row), columns, sizeof(columns) / sizeof((columns)[0])                  \
    }

/* A stored table. It points into its frame. */
struct table {
    const char *name;
    size_t rows;
    const uint8_t *columns;
    size_t length;
};

/* Appends `count` rows to `out` as one stored table. */
void table_encode(struct buffer *out, const struct table_kind *kind, const void *rows,
                  size_t count);

/* Takes the next table off a frame's contents. Returns 1, 0 at the end, or -1 if malformed. */
int table_split(const uint8_t **at, const uint8_t *end, struct table *table, struct error *err);

static inline bool table_is(const struct table *table, const struct table_kind *kind)
{
    /* Every reader asks this of every table, and most names differ in their first two letters. */
    return table->name[0] == kind->name[0] && table->name[1] == kind->name[1] &&
           __builtin_strcmp(table->name, kind->name) == 0;
}

/* Reads a table's rows in bounded memory. Its fields are private. */
struct table_cursor {
    const struct table_kind *kind;
    size_t rows_left;
    const char *next, *batch_end;
    bool damaged;
    struct column_reader {
        const uint8_t *at, *end; /* NULL for a column that the file lacks */
        uint64_t previous;
        uint8_t encoding;
    } readers[TABLE_MAX_COLUMNS];
    _Alignas(8) char batch[TABLE_BATCH_BYTES];
};

void table_open(struct table_cursor *cursor, const struct table *table,
                const struct table_kind *kind);
bool table_refill(struct table_cursor *cursor);

/* The next row, valid until the next call; its text lives as long as the frame. NULL at the end. */
static inline const void *table_next(struct table_cursor *cursor)
{
    if (cursor->next == cursor->batch_end && !table_refill(cursor))
        return NULL;
    const void *row = cursor->next;
    cursor->next += cursor->kind->row_size;
    return row;
}

/* After the last row: whether rows were cut short because the table is malformed. */
static inline bool table_damaged(const struct table_cursor *cursor)
{
    return cursor->damaged;
}

#endif
