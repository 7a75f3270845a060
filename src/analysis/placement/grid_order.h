/* Rank orders that list a grid cell by cell, in the form of Cray's grid_order. */
#ifndef SONDE_ANALYSIS_PLACEMENT_GRID_ORDER_H
#define SONDE_ANALYSIS_PLACEMENT_GRID_ORDER_H

#include "base/buffer.h"
#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    ORDER_MAX_AXES = 8
};

struct extents {
    int count;
    int32_t lengths[ORDER_MAX_AXES];
};

/* Reads "4,4,6" or "4x4x6". Their product may not pass LIMIT_RANKS. */
int extents_parse(const char *text, struct extents *extents, struct error *err);

/* Each is its option's letter. */
enum cell_walk {
    WALK_ROWS = 'Z',
    WALK_SNAKE = 'P',
    WALK_HILBERT = 'H',
};

struct grid_order {
    bool row_major;
    struct extents grid, cell; /* the cell has no more axes than the grid */
    enum cell_walk walk;
    int32_t per_line; /* 0: a cell's ranks */
    int32_t ranks;    /* only those below this are listed; 0: all */
};

/* Appends the whole file. */
void grid_order_write(const struct grid_order *order, struct buffer *out);

#endif
