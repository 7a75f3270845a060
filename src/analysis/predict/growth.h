/* A recorded run's messages at another number of ranks. */
#ifndef SONDE_ANALYSIS_PREDICT_GROWTH_H
#define SONDE_ANALYSIS_PREDICT_GROWTH_H

#include "analysis/predict/messages.h"

enum boundaries {
    BOUNDARIES_AS_SEEN,
    BOUNDARIES_OPEN,
    BOUNDARIES_PERIODIC,
};

/* All but `strong` and `dense` concern the main lattice. */
struct growth {
    bool strong; /* the problem stays the same; otherwise each rank's part does */
    int axes;    /* at least this many; those that were not seen get faces like the others' */
    enum boundaries boundaries;
    const int32_t *dims; /* of the target; NULL to choose */
    bool dense;          /* irregular traffic reaches more ranks, all of them on other nodes */
};

/* Clear the result. Its groups of a node's ranks get their size from the layout. */
struct messages messages_grown(const struct messages *recorded, struct growth growth,
                               int32_t ranks);

/* The box of the main lattice for each node that sends the fewest bytes away. Rank order where
 * there is no lattice, or no box of `per_node` ranks fits it. */
struct layout layout_tiled(const struct messages *messages, int32_t per_node);

#endif
