/* Jacobi's method for Poisson's equation on the unit cube.
 *
 * The source is chosen so that the solution is sin(2 pi x) sin(2 pi y) sin(2 pi z), which is both
 * periodic and zero on the cube's faces. */
#ifndef HALO_SOLVER_H
#define HALO_SOLVER_H

#include "block.h"

struct solver {
    struct block block;
    double *solution, *next, *source;
    double *wave[AXES];  /* the true solution's factor along each axis, by field index */
    double weight[AXES]; /* 1 / spacing^2 */
    double points;       /* in the whole cube */
};

void solver_create(struct solver *solver, const struct options *options);
void solver_destroy(struct solver *solver);

/* One sweep, after the halos were exchanged. `extra_percent` of it is done again, which takes time
 * and changes no result. Returns this block's sum of squared residuals before the sweep. */
double relax_block(struct solver *solver, int extra_percent);

/* Both are collective. The first is a root mean square, the second the largest difference. */
double reduce_residual(const struct solver *solver, double local_squares);
double measure_error(const struct solver *solver);

#endif
