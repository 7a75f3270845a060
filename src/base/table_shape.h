/* Working out a text table's layout from its first lines. For base/table_reader. */
#ifndef SONDE_BASE_TABLE_SHAPE_H
#define SONDE_BASE_TABLE_SHAPE_H

#include "base/cells.h"
#include "base/table_reader.h"

struct table_shape {
    char separator;
    size_t lines_before; /* the first row of data */
    size_t width;
    bool named;         /* the header is the one asked for */
    cell_list headings; /* each is allocated */
    VEC(uint8_t) marks; /* by column: the enum decimal_mark flags that its numbers have shown */
    unsigned all_marks;
};

/* Takes no line. `shape` starts zeroed, and needs table_shape_clear whatever the result. */
int table_shape_find(struct line_reader *lines, const struct table_request *request,
                     struct table_shape *shape, struct error *err);
void table_shape_note_mark(struct table_shape *shape, size_t column, unsigned mark);
void table_shape_clear(struct table_shape *shape);

#endif
