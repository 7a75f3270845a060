/* The communication of miniFE's conjugate gradients, with a timed wait in place of each kernel.
 *
 * Usage: fe_solver weak|strong EDGE WARM_UPS STEPS SECONDS_A_POINT. The cube of EDGE^3 points is
 * each rank's (weak) or the whole job's (strong). A step has one exchange with up to 26 neighbours
 * and two dot products. The steps after the warm-ups are the region "solve", and rank 0 prints
 * their time. */
#include <mpi.h>
#include <sonde.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    AXES = 3,
    OFFSETS = 27,
};

struct neighbour {
    int rank, points;
    double *out, *in;
};

struct block {
    int count;
    struct neighbour neighbours[OFFSETS];
    double seconds; /* of a step's kernels */
};

static void add_neighbour(struct block *block, const int *grid, const int *at, const int *edges,
                          int offset)
{
    struct neighbour other = {.points = 1};
    for (int axis = 0, place = OFFSETS / 3; axis < AXES; axis++, place /= 3) {
        int step = offset / place % 3 - 1;
        if (at[axis] + step < 0 || at[axis] + step >= grid[axis])
            return;
        other.rank = other.rank * grid[axis] + at[axis] + step;
        other.points *= step ? 1 : edges[axis];
    }
    other.out = calloc((size_t)other.points, sizeof(double));
    other.in = calloc((size_t)other.points, sizeof(double));
    block->neighbours[block->count++] = other;
}

static struct block block_of(int rank, int ranks, int strong, int edge, double seconds_a_point)
{
    struct block block = {.seconds = seconds_a_point};
    int grid[AXES] = {0}, at[AXES], edges[AXES];
    MPI_Dims_create(ranks, AXES, grid);
    for (int axis = AXES - 1; axis >= 0; axis--) {
        at[axis] = rank % grid[axis];
        rank /= grid[axis];
        edges[axis] = strong ? edge / grid[axis] : edge;
        block.seconds *= edges[axis];
    }
    for (int offset = 0; offset < OFFSETS; offset++)
        if (offset != OFFSETS / 2)
            add_neighbour(&block, grid, at, edges, offset);
    return block;
}

static void kernel(double seconds)
{
    struct timespec length = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    nanosleep(&length, NULL);
}

static void dot(double seconds)
{
    double mine = 1, sum;
    kernel(seconds);
    MPI_Allreduce(&mine, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void take_step(const struct block *block)
{
    MPI_Request requests[2 * OFFSETS];
    int posted = 0;
    for (const struct neighbour *each = block->neighbours; posted < block->count; each++)
        MPI_Irecv(each->in, each->points, MPI_DOUBLE, each->rank, 0, MPI_COMM_WORLD,
                  &requests[posted++]);
    for (const struct neighbour *each = block->neighbours; posted < 2 * block->count; each++)
        MPI_Isend(each->out, each->points, MPI_DOUBLE, each->rank, 0, MPI_COMM_WORLD,
                  &requests[posted++]);
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): only those posted are waited for */
    MPI_Waitall(posted, requests, MPI_STATUSES_IGNORE);
    dot(0.8 * block->seconds);
    dot(0.2 * block->seconds);
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (argc != 6) {
        fprintf(stderr, "usage: fe_solver weak|strong EDGE WARM_UPS STEPS SECONDS_A_POINT\n");
        return MPI_Abort(MPI_COMM_WORLD, 2);
    }
    struct block block = block_of(rank, ranks, strcmp(argv[1], "strong") == 0,
                                  (int)strtol(argv[2], NULL, 10), strtod(argv[5], NULL));
    long steps = strtol(argv[4], NULL, 10);
    for (long step = strtol(argv[3], NULL, 10); step > 0; step--)
        take_step(&block);
    dot(0); /* ranks leave MPI_Init at different times */

    sonde_region_begin("solve");
    double start = MPI_Wtime();
    for (long step = 0; step < steps; step++)
        take_step(&block);
    double seconds = MPI_Wtime() - start;
    sonde_region_end("solve");
    if (rank == 0)
        printf("a step takes %.9f s, of which %.9f s are kernels\n", seconds / (double)steps,
               block.seconds);
    return MPI_Finalize();
}
