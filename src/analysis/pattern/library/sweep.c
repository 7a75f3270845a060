/* Sweeps: a wavefront from one corner of a grid, which is a stencil with one face of each axis. */
#include "analysis/pattern/library/library.h"

bool sweep_corner(const struct pattern_term *term, int32_t corner[GRID_MAX_AXES])
{
    unsigned faced = 0;
    VEC_FOR (direction, &term->directions) {
        int axis = stencil_face_axis(direction);
        if (axis < 0 || faced >> axis & 1)
            return false;
        faced |= 1U << axis;
        if (corner)
            corner[axis] = direction->offset[axis] > 0 ? 0 : term->grid->dims[axis] - 1;
    }
    return faced == (1U << term->grid->axes) - 1;
}

const struct pattern_type sweep_type = {PATTERN_SWEEP, stencil_generate, .cost = stencil_cost};
