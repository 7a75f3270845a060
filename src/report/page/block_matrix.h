/* A square matrix of traffic in which consecutive ranks or nodes are added up to bound its size. */
#ifndef SONDE_REPORT_PAGE_BLOCK_MATRIX_H
#define SONDE_REPORT_PAGE_BLOCK_MATRIX_H

#include <jansson.h>
#include <stddef.h>

struct block_cell {
    double bytes, messages;
};

struct block_matrix {
    size_t items; /* ranks or nodes */
    size_t block; /* how many of them a row stands for: a power of two */
    size_t side;
    struct block_cell *cells;
};

/* With the smallest blocks that give at most `most_side` rows. The caller frees `cells`. */
struct block_matrix block_matrix_create(size_t items, size_t most_side);

/* `row` and `column` count blocks. */
static inline void block_matrix_add(struct block_matrix *matrix, size_t row, size_t column,
                                    struct block_cell more)
{
    struct block_cell *cell = &matrix->cells[row * matrix->side + column];
    cell->bytes += more.bytes;
    cell->messages += more.messages;
}

/* Doubles the blocks until at most `most_cells` have traffic. */
void block_matrix_shrink(struct block_matrix *matrix, size_t most_cells);

/* {items, block, cells}, with source, destination, bytes and messages in turn in `cells`. */
json_t *block_matrix_json(const struct block_matrix *matrix);

#endif
