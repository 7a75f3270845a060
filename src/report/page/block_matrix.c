/* A square matrix of traffic in blocks. */
#include "report/page/block_matrix.h"

#include "base/json_out.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

struct block_matrix block_matrix_create(size_t items, size_t most_side)
{
    struct block_matrix matrix = {.items = items, .block = 1, .side = items};
    while (matrix.side > most_side) {
        matrix.block *= 2;
        matrix.side = (matrix.side + 1) / 2;
    }
    matrix.cells = xcalloc(matrix.side * matrix.side, sizeof *matrix.cells);
    return matrix;
}

static bool has_traffic(const struct block_cell *cell)
{
    return cell->bytes > 0 || cell->messages > 0;
}

static size_t count_cells(const struct block_matrix *matrix)
{
    size_t count = 0;
    for (size_t i = 0; i < matrix->side * matrix->side; i++)
        count += has_traffic(&matrix->cells[i]);
    return count;
}

void block_matrix_shrink(struct block_matrix *matrix, size_t most_cells)
{
    while (matrix->side > 1 && count_cells(matrix) > most_cells) {
        size_t side = matrix->side;
        struct block_matrix half = block_matrix_create(matrix->items, (side + 1) / 2);
        for (size_t row = 0; row < side; row++)
            for (size_t column = 0; column < side; column++)
                block_matrix_add(&half, row / 2, column / 2, matrix->cells[row * side + column]);
        free(matrix->cells);
        *matrix = half;
    }
}

/* Whole numbers are written without a fraction, which keeps the page small. */
static json_t *amount(double value)
{
    return value == floor(value) && value < 0x1p63 ? json_out_count((uint64_t)value)
                                                   : json_out_number(value);
}

json_t *block_matrix_json(const struct block_matrix *matrix)
{
    json_t *object = json_object();
    json_put_count(object, "items", matrix->items);
    json_put_count(object, "block", matrix->block);
    json_t *cells = json_put_array(object, "cells");
    for (size_t i = 0; i < matrix->side * matrix->side; i++) {
        if (!has_traffic(&matrix->cells[i]))
            continue;
        json_array_append_new(cells, json_out_count(i / matrix->side));
        json_array_append_new(cells, json_out_count(i % matrix->side));
        json_array_append_new(cells, amount(matrix->cells[i].bytes));
        json_array_append_new(cells, amount(matrix->cells[i].messages));
    }
    return object;
}
