/* Finds a grid in a graph of links, whatever the numbering of its ranks. */
#ifndef SONDE_ANALYSIS_PATTERN_EMBED_H
#define SONDE_ANALYSIS_PATTERN_EMBED_H

#include "analysis/pattern/links.h"

/* A grid of most of the ranks that `component` marks, whose faces are most of their links; or
 * NULL. */
struct pattern_grid *embed_grid(const struct links *links, const bool *component,
                                const struct remainder *left, struct budget *budget);

enum {
    BOX_MAX_AXES = 2 * GRID_MAX_AXES /* a ring of 4 is found as two axes of 2 */
};

/* Ranks by cell, the last axis fastest. While it grows, -1 is a hole. */
struct box {
    int axes;
    int32_t dims[BOX_MAX_AXES];
    VEC(int32_t) at;
};

/* The full box as a grid in its most natural orientation, or NULL if it has too many axes. */
struct pattern_grid *box_orient(const struct box *box, const struct remainder *left);

#endif
