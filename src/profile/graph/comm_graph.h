/* Who sends how much to whom: a sparse graph of ranks, with a vertex for each collective.
 *
 * Read its fields; only the functions here and in graph_builder.h write them. */
#ifndef SONDE_PROFILE_GRAPH_COMM_GRAPH_H
#define SONDE_PROFILE_GRAPH_COMM_GRAPH_H

#include "profile/profile.h"

/* The pairs that a collective logically joins, whatever the library's algorithm. */
enum collective_shape {
    SHAPE_FROM_ROOT,  /* broadcast, scatter */
    SHAPE_TO_ROOT,    /* reduce, gather */
    SHAPE_ALL_TO_ALL, /* and allreduce, allgather, reduce-scatter */
    SHAPE_PREFIX,     /* scans: each member to every later one */
};

struct graph_group {
    int32_t size;
    int32_t *members; /* world ranks, in the communicator's order */
};

/* One operation on one communicator with one root. */
struct graph_collective {
    char *operation; /* as in "MPI_Bcast" */
    enum collective_shape shape;
    int32_t root;   /* a world rank, or PEER_NONE */
    uint32_t group; /* communicators with the same members share one */
    uint64_t instances;
    double pairs;     /* directed */
    double bytes;     /* over all pairs */
    double scale;     /* the bytes of the median pair */
    double deviation; /* the sum over pairs of |bytes - scale| */
};

struct comm_graph {
    int32_t ranks;

    /* Directed pairs in compressed rows. Those from rank r are first[r] to first[r + 1] - 1, by
     * ascending peer, each once, self-sends included. A pair of empty messages has 0 bytes. */
    size_t pairs;
    uint32_t *first;
    int32_t *peer;
    double *bytes;
    uint64_t *messages; /* NULL: not measured */

    VEC(struct graph_group) groups;
    VEC(struct graph_collective) collectives;

    /* A Cartesian topology that the program declared for all its ranks, without axes of 1. */
    struct {
        int axes; /* 0: none */
        int32_t dims[COMM_MAX_DIMENSIONS];
        bool periodic[COMM_MAX_DIMENSIONS];
    } topology;

    /* Sent, but in no pair or collective: folded together, or to another group of processes. */
    double omitted_bytes;
};

/* Pairs sum point-to-point, one-sided, neighbourhood and NCCL traffic, in the direction that the
 * data moves. The library's own messages inside collectives are left out. Never NULL. */
struct comm_graph *comm_graph_from_profile(const struct profile *profile);

/* Reads an edge list, a dense matrix, Matrix Market, an Open MPI monitoring file, or a folder of
 * those. "-" is standard input. Several paths must all be monitoring files. */
struct comm_graph *comm_graph_read(const char *const *paths, size_t count, struct error *err);

/* Whether a RUN|MATRIX operand is for profile_load_folder instead of comm_graph_read. */
bool comm_graph_is_run(const char *path);

void comm_graph_destroy(struct comm_graph *graph);

/* The pair's position in `peer`, `bytes` and `messages`, or INDEX_NONE. */
static inline uint32_t comm_graph_find(const struct comm_graph *graph, int32_t from, int32_t to)
{
    uint32_t low = graph->first[from], high = graph->first[from + 1], end = high;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (graph->peer[middle] < to)
            low = middle + 1;
        else
            high = middle;
    }
    return low < end && graph->peer[low] == to ? low : INDEX_NONE;
}

#endif
