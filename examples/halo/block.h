/* One rank's block of the cube, and the exchange of its faces with the neighbouring blocks. */
#ifndef HALO_BLOCK_H
#define HALO_BLOCK_H

#include "options.h"

#include <mpi.h>
#include <stddef.h>

enum {
    FACES = 2 * AXES
}; /* face 2a is the low end of axis a, and face 2a + 1 the high end */

struct face {
    int neighbour; /* MPI_PROC_NULL at the cube's edge */
    int points;
    double *outgoing, *incoming;
};

/* A field's indices run from 1 to `size` on each axis; 0 and `size` + 1 are the halo. */
struct block {
    MPI_Comm grid;
    int size[AXES];
    int offset[AXES]; /* points of the cube before this block */
    ptrdiff_t stride[AXES];
    struct face faces[FACES];
};

/* Collective over MPI_COMM_WORLD. `options->grid` must be complete. */
void block_create(struct block *block, const struct options *options);
void block_destroy(struct block *block);

/* Zeroed numbers, to release with free(). Aborts the job when memory is short. */
double *new_doubles(size_t count);

/* As new_doubles, with one for each point of the block and its halo. */
double *block_new_field(const struct block *block);

static inline ptrdiff_t block_index(const struct block *block, int x, int y, int z)
{
    return x * block->stride[0] + y * block->stride[1] + z;
}

/* Fills the field's halo from the neighbours. At the cube's edge it is left alone. */
void exchange_halos(struct block *block, double *field);

#endif
