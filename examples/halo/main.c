/* An example to record: a 3-D Poisson solver with halo exchange and, if asked, one slow rank.
 *
 * Build it with any MPI: mpicc -O2 -g *.c -o halo -lm */
#include "solver.h"

#include <stdio.h>

/* Completes the grid of ranks. Returns NULL, or why these options cannot run on `ranks`. */
static const char *fit_to_ranks(struct options *options, int ranks)
{
    long long fixed = 1;
    bool any_free = false;
    for (int axis = 0; axis < AXES; axis++) {
        if (options->grid[axis])
            fixed *= options->grid[axis];
        else
            any_free = true;
    }
    if (any_free ? ranks % fixed != 0 : ranks != fixed)
        return "--grid does not fit the number of ranks";
    MPI_Dims_create(ranks, AXES, options->grid);
    for (int axis = 0; axis < AXES; axis++) {
        if (options->size[axis] < options->grid[axis])
            return "--size leaves a rank with no points";
    }
    return options->slow_rank < ranks ? NULL : "--slow-rank is not a rank of this job";
}

static void solve(const struct options *options, int rank)
{
    const int *size = options->size, *grid = options->grid;
    int extra_percent = rank == options->slow_rank ? options->imbalance : 0;
    double residual = 0;
    struct solver solver;
    solver_create(&solver, options);

    double start = MPI_Wtime();
    for (int step = 1; step <= options->steps; step++) {
        exchange_halos(&solver.block, solver.solution);
        double squares = relax_block(&solver, extra_percent);
        if (step % options->check_every == 0 || step == options->steps)
            residual = reduce_residual(&solver, squares);
    }
    double seconds = MPI_Wtime() - start;
    double error = measure_error(&solver);

    if (rank == 0) {
        printf("halo: %d x %d x %d points on %d x %d x %d ranks\n", size[0], size[1], size[2],
               grid[0], grid[1], grid[2]);
        printf("halo: residual %.6e and error %.6e after %d steps\n", residual, error,
               options->steps);
        printf("halo: solved in %.3f s\n", seconds);
    }
    solver_destroy(&solver);
}

/* Returns the exit status. Every rank reaches the same verdict, and rank 0 tells it. */
static int run(int argc, char **argv, int rank, int ranks)
{
    struct options options = {
        .size = {96, 96, 96}, .steps = 500, .check_every = 1, .slow_rank = ranks > 1 ? 1 : 0};
    const char *wrong = options_parse(&options, argc, argv);
    if (wrong) {
        if (rank == 0)
            fprintf(stderr, "halo: %s is unknown or lacks a valid value\n%s", wrong, options_usage);
        return 2;
    }
    if (options.help) {
        if (rank == 0)
            fputs(options_usage, stdout);
        return 0;
    }
    const char *misfit = fit_to_ranks(&options, ranks);
    if (misfit) {
        if (rank == 0)
            fprintf(stderr, "halo: %s\n", misfit);
        return 2;
    }
    solve(&options, rank);
    return 0;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int status = run(argc, argv, rank, ranks);
    MPI_Finalize();
    return status;
}
