/* One rank's block of the cube, and the exchange of its faces with the neighbouring blocks. */
#include "block.h"

#include <stdio.h>
#include <stdlib.h>

double *new_doubles(size_t count)
{
    double *values = calloc(count, sizeof *values);
    if (!values) {
        fprintf(stderr, "halo: no memory for %zu points\n", count);
        MPI_Abort(MPI_COMM_WORLD, 1);
        abort();
    }
    return values;
}

static void create_faces(struct block *block, int axis)
{
    struct face *low = &block->faces[2 * axis], *high = low + 1;
    MPI_Cart_shift(block->grid, axis, 1, &low->neighbour, &high->neighbour);
    for (struct face *face = low; face <= high; face++) {
        face->points = block->size[(axis + 1) % AXES] * block->size[(axis + 2) % AXES];
        face->outgoing = new_doubles(face->points);
        face->incoming = new_doubles(face->points);
    }
}

void block_create(struct block *block, const struct options *options)
{
    int periodic[AXES] = {options->periodic, options->periodic, options->periodic};
    int rank, position[AXES];
    MPI_Cart_create(MPI_COMM_WORLD, AXES, options->grid, periodic, 0, &block->grid);
    MPI_Comm_rank(block->grid, &rank);
    MPI_Cart_coords(block->grid, rank, AXES, position);

    for (int axis = 0; axis < AXES; axis++) {
        long points = options->size[axis], parts = options->grid[axis];
        block->offset[axis] = (int)(points * position[axis] / parts);
        block->size[axis] = (int)(points * (position[axis] + 1) / parts) - block->offset[axis];
    }
    block->stride[2] = 1;
    block->stride[1] = block->size[2] + 2;
    block->stride[0] = block->stride[1] * (block->size[1] + 2);
    for (int axis = 0; axis < AXES; axis++)
        create_faces(block, axis);
}

void block_destroy(struct block *block)
{
    for (int side = 0; side < FACES; side++) {
        free(block->faces[side].outgoing);
        free(block->faces[side].incoming);
    }
    MPI_Comm_free(&block->grid);
}

double *block_new_field(const struct block *block)
{
    return new_doubles(block->stride[0] * (block->size[0] + 2));
}

enum direction {
    PACK,
    UNPACK
};

/* Packs the layer just inside a face, or unpacks into the layer just outside it. */
static void copy_face(const struct block *block, double *field, int side, enum direction direction)
{
    const struct face *face = &block->faces[side];
    int axis = side / 2, outer = axis == 0 ? 1 : 0, inner = axis == 2 ? 1 : 2;
    int depth = direction == PACK ? 1 : 0;
    int layer = side % 2 ? block->size[axis] + 1 - depth : depth;
    int packed = 0;

    for (int i = 1; i <= block->size[outer]; i++) {
        double *row = field + layer * block->stride[axis] + i * block->stride[outer];
        for (int j = 1; j <= block->size[inner]; j++, packed++) {
            if (direction == PACK)
                face->outgoing[packed] = row[j * block->stride[inner]];
            else
                row[j * block->stride[inner]] = face->incoming[packed];
        }
    }
}

void exchange_halos(struct block *block, double *field)
{
    MPI_Request requests[2 * FACES];
    MPI_Status statuses[2 * FACES];
    int pending = 0;

    /* A tag is the face that the message left by, since one rank may lie beyond both faces. */
    for (int side = 0; side < FACES; side++) {
        struct face *face = &block->faces[side];
        if (face->neighbour != MPI_PROC_NULL)
            MPI_Irecv(face->incoming, face->points, MPI_DOUBLE, face->neighbour, side ^ 1,
                      block->grid, &requests[pending++]);
    }
    for (int side = 0; side < FACES; side++) {
        struct face *face = &block->faces[side];
        if (face->neighbour == MPI_PROC_NULL)
            continue;
        copy_face(block, field, side, PACK);
        MPI_Isend(face->outgoing, face->points, MPI_DOUBLE, face->neighbour, side, block->grid,
                  &requests[pending++]);
    }
    MPI_Waitall(pending, requests, statuses);
    for (int side = 0; side < FACES; side++) {
        if (block->faces[side].neighbour != MPI_PROC_NULL)
            copy_face(block, field, side, UNPACK);
    }
}
