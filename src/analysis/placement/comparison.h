/* The usual placements, the one that ran, and the optimised one, measured side by side. */
#ifndef SONDE_ANALYSIS_PLACEMENT_COMPARISON_H
#define SONDE_ANALYSIS_PLACEMENT_COMPARISON_H

#include "analysis/placement/place.h"

struct placed_node {
    int32_t ranks;
    struct node_traffic traffic;
    double load; /* NaN: not measured */
};

struct placement {
    const char *name; /* smp, round-robin, folded, as-run, file or optimised */
    const char *file;
    int cray_method; /* MPICH_RANK_REORDER_METHOD, or -1 */
    int32_t *node_of;
    int32_t node_count;
    struct placed_node *nodes;

    double on_node_bytes, off_node_bytes;
    double off_group_bytes; /* NaN without groups of nodes */
    int32_t busiest;        /* the node that sends most to others */
    int64_t node_pairs;     /* that exchange any bytes */
    double max_load, mean_load;
};

struct order_file {
    const char *path;
    int32_t *order;
};

struct comparison_request {
    struct place_request place;
    const struct profile *profile; /* NULL for a matrix */
    const double *load;            /* by rank, to show; NULL for none */
    bool load_is_memory;
    const struct order_file *files;
    size_t file_count;
};

struct comparison {
    int32_t ranks;
    double bytes, collective_bytes, world_bytes; /* as in struct place_traffic */
    bool load_is_memory;
    VEC(struct placement) rows;

    /* What ran, if that was on the same nodes; else SMP order. */
    const struct placement *before, *after;
    const char *method;
    bool already_good; /* `after` gains under 1% on every aim */
};

/* NULL if the ranks do not fit. The files' paths must outlive the result. */
struct comparison *comparison_create(const struct comparison_request *request, struct error *err);
void comparison_destroy(struct comparison *comparison);

/* The ranks that a recorded node has room for. A last node with fewer ranks than all the others,
 * which are alike, was only part-filled. */
int32_t recorded_capacity(const struct profile *profile, size_t node);

/* Each rank's computation or peak memory, which the caller frees; NULL unless all have it. */
double *recorded_load(const struct profile *profile, bool memory);

#endif
