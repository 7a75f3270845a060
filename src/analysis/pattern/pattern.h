/* A program's communication as a short sum of known patterns. */
#ifndef SONDE_ANALYSIS_PATTERN_PATTERN_H
#define SONDE_ANALYSIS_PATTERN_PATTERN_H

#include "analysis/analysis.h"
#include "profile/graph/comm_graph.h"

enum {
    GRID_MAX_AXES = 4,
    PATTERN_TOP_PAIRS = 16,
};

enum pattern_kind {
    PATTERN_STENCIL,
    PATTERN_SWEEP,
    PATTERN_BROADCAST,
    PATTERN_REDUCE,
    PATTERN_MANY_TO_MANY,
    PATTERN_RING,
    PATTERN_SHIFT,
    PATTERN_BUTTERFLY,
    PATTERN_TRANSPOSE,
    PATTERN_TREE,
    PATTERN_SCAN,
    PATTERN_BISECTION,
    PATTERN_KINDS,
};

/* Ranks laid out on a grid. Cells are numbered with the last axis varying fastest. */
struct pattern_grid {
    int axes;
    int32_t dims[GRID_MAX_AXES]; /* each 2 or more */
    int32_t cells;
    int32_t *rank_at; /* by cell: the members */
    int32_t *cell_of; /* by rank, for every rank of the graph; -1 for one that is no member */
    bool in_order;    /* `rank_at` ascends */
    int users;        /* private: terms share grids */
};

/* The pairs from each cell to the one at `offset`. */
struct pattern_direction {
    int32_t offset[GRID_MAX_AXES];
    double scale; /* bytes a pair */
    double pairs;
};

enum tree_shape {
    TREE_BINOMIAL,      /* a member's parent lacks its lowest bit */
    TREE_BINOMIAL_HIGH, /* or its highest */
    TREE_HEAP,          /* member i has the parent (i - 1) / arity */
};

struct pattern_term {
    enum pattern_kind kind;
    double bytes; /* in the model */
    double pairs; /* directed */
    double scale; /* bytes a pair; their mean where directions differ */
    int32_t root; /* a world rank; PEER_NONE without one, or with several */

    /* The members. A term without a grid of its own has one axis; a recorded collective may have
     * NULL, when its groups are not slices of any grid. */
    struct pattern_grid *grid;

    /* Stencils, sweeps, rings and shifts. An axis of 2 has no wrap-around link of its own, and
     * counts as periodic when all the longer axes are. A butterfly's `offset` is the bit that
     * differs between partners, and a tree's is 1 away from the root and -1 toward it. */
    bool periodic[GRID_MAX_AXES];
    VEC(struct pattern_direction) directions;

    /* NULL unless a grid's blocks differ in size; then a factor for each position of each axis. It
     * applies to the pairs there whose direction does not move along that axis. */
    double *widths[GRID_MAX_AXES];

    /* A bisection's space, and which side of a cut gets the odd rank. */
    struct {
        int axes;
        bool larger_first;
        bool by_contact; /* a pair's bytes follow the size of what its two blocks share */
    } cuts;

    /* Collectives: a bit for each axis that one group spans, and how many groups there are. */
    unsigned spans;
    int32_t groups, group_size, roots;
    char *operations; /* of a recorded one, as in "MPI_Allreduce, MPI_Allgather"; else NULL */

    enum tree_shape tree;
    int32_t arity; /* of a heap; for a transpose, the ranks in one element of the square */
};

struct pattern_pair {
    int32_t from, to;
    double observed, model;
};

/* What the terms leave of the pairs. */
struct pattern_residual {
    double bytes;       /* the sum of |observed - model|, uneven collectives included */
    double pairs;       /* with traffic, and in no term */
    double mean_degree; /* of those pairs, over the ranks that send any */
    int32_t max_degree;
    int32_t median_distance; /* between their ranks' numbers, by bytes */
    double locality;         /* the share of their bytes within pattern_near_distance */
    size_t top_count;
    struct pattern_pair top[PATTERN_TOP_PAIRS]; /* the largest difference first */
};

/* One state of the search. Node 0 is the start. */
struct pattern_node {
    uint32_t parent;
    char *term; /* that was subtracted to get here; NULL at the start */
    double residual_bytes;
    bool chosen;
};

struct pattern {
    int32_t ranks;     /* the graph's; one more for a transpose whose last rank is in no pair */
    double bytes;      /* observed between different ranks, collectives' logical pairs included */
    double pair_bytes; /* the same without collectives */
    double explained, pairs_explained; /* of each of those, from 0 to 1; NaN without traffic */
    bool unstructured;                 /* most of `pair_bytes` is in no term */
    bool ambiguous;                    /* the ranks are too few for a shape to mean much */
    bool timed_out;
    VEC(struct pattern_term) terms; /* the largest first */
    struct pattern_residual residual;
    VEC(struct pattern_node) nodes;
};

/* Zeroed options bound the search by its work alone, so that the result is always the same. */
struct pattern_options {
    double seconds; /* when to stop and return the best so far */
    bool quick;     /* a tenth of the work */
};

/* Never NULL, and independent of `graph` afterwards. */
struct pattern *pattern_find(const struct comm_graph *graph, const struct pattern_options *options);
void pattern_destroy(struct pattern *pattern);

/* The largest stencil or sweep, or NULL. */
const struct pattern_term *pattern_main_grid(const struct pattern *pattern);

/* As in "many-to-many". */
const char *pattern_kind_name(enum pattern_kind kind);

static inline void grid_coordinates(const struct pattern_grid *grid, int32_t cell,
                                    int32_t coordinates[GRID_MAX_AXES])
{
    for (int axis = grid->axes - 1; axis >= 0; axis--) {
        coordinates[axis] = cell % grid->dims[axis];
        cell /= grid->dims[axis];
    }
}

extern const struct analysis comm_graph_analysis; /* gives a struct comm_graph */
extern const struct analysis pattern_analysis;    /* gives a struct pattern, by a quick search */

#endif
