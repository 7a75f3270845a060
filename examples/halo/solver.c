/* Jacobi's method for Poisson's equation on the unit cube. */
#include "solver.h"

#include <math.h>
#include <stdlib.h>

static const double TWO_PI = 6.283185307179586;

static double true_solution(const struct solver *solver, int x, int y, int z)
{
    return solver->wave[0][x] * solver->wave[1][y] * solver->wave[2][z];
}

static void fill_source(struct solver *solver)
{
    const struct block *block = &solver->block;
    for (int x = 1; x <= block->size[0]; x++)
        for (int y = 1; y <= block->size[1]; y++)
            for (int z = 1; z <= block->size[2]; z++)
                solver->source[block_index(block, x, y, z)] =
                    AXES * TWO_PI * TWO_PI * true_solution(solver, x, y, z);
}

void solver_create(struct solver *solver, const struct options *options)
{
    struct block *block = &solver->block;
    block_create(block, options);
    solver->solution = block_new_field(block);
    solver->next = block_new_field(block);
    solver->source = block_new_field(block);
    solver->points = 1;

    for (int axis = 0; axis < AXES; axis++) {
        double intervals = options->size[axis] + (options->periodic ? 0 : 1);
        solver->weight[axis] = intervals * intervals;
        solver->points *= options->size[axis];
        solver->wave[axis] = new_doubles(block->size[axis] + 1);
        for (int i = 1; i <= block->size[axis]; i++)
            solver->wave[axis][i] = sin(TWO_PI * (block->offset[axis] + i) / intervals);
    }
    fill_source(solver);
}

void solver_destroy(struct solver *solver)
{
    for (int axis = 0; axis < AXES; axis++)
        free(solver->wave[axis]);
    free(solver->solution);
    free(solver->next);
    free(solver->source);
    block_destroy(&solver->block);
}

/* Returns the plane's sum of squared residuals. */
static double relax_plane(struct solver *solver, int x)
{
    const struct block *block = &solver->block;
    const double *u = solver->solution;
    const double wx = solver->weight[0], wy = solver->weight[1], wz = solver->weight[2];
    const double diagonal = 2 * (wx + wy + wz), step = 1 / diagonal;
    const ptrdiff_t dx = block->stride[0], dy = block->stride[1];
    double squares = 0;

    for (int y = 1; y <= block->size[1]; y++) {
        ptrdiff_t row = block_index(block, x, y, 0);
        for (ptrdiff_t i = row + 1; i <= row + block->size[2]; i++) {
            double residual = solver->source[i] - diagonal * u[i] + wx * (u[i - dx] + u[i + dx]) +
                              wy * (u[i - dy] + u[i + dy]) + wz * (u[i - 1] + u[i + 1]);
            solver->next[i] = u[i] + step * residual;
            squares += residual * residual;
        }
    }
    return squares;
}

double relax_block(struct solver *solver, int extra_percent)
{
    long planes = solver->block.size[0];
    long extra_planes = (planes * extra_percent + 50) / 100;
    double squares = 0;

    for (long done = 0; done < planes + extra_planes; done++) {
        double plane_squares = relax_plane(solver, (int)(done % planes) + 1);
        if (done < planes)
            squares += plane_squares;
    }
    double *previous = solver->solution;
    solver->solution = solver->next;
    solver->next = previous;
    return squares;
}

double reduce_residual(const struct solver *solver, double local_squares)
{
    double squares;
    MPI_Allreduce(&local_squares, &squares, 1, MPI_DOUBLE, MPI_SUM, solver->block.grid);
    return sqrt(squares / solver->points);
}

double measure_error(const struct solver *solver)
{
    const struct block *block = &solver->block;
    double local = 0, largest;
    for (int x = 1; x <= block->size[0]; x++)
        for (int y = 1; y <= block->size[1]; y++)
            for (int z = 1; z <= block->size[2]; z++)
                local = fmax(local, fabs(solver->solution[block_index(block, x, y, z)] -
                                         true_solution(solver, x, y, z)));
    MPI_Allreduce(&local, &largest, 1, MPI_DOUBLE, MPI_MAX, block->grid);
    return largest;
}
