/* The undirected graph that is partitioned. Weights are whole numbers, so that gains are exact. */
#ifndef SONDE_ANALYSIS_PLACEMENT_PARTITION_CUT_GRAPH_H
#define SONDE_ANALYSIS_PLACEMENT_PARTITION_CUT_GRAPH_H

#include <stddef.h>
#include <stdint.h>

/* Each edge is listed at both ends, once, with a positive weight. There are no loops. */
struct cut_graph {
    int32_t vertices;
    uint32_t *first; /* the edges of v are first[v] to first[v + 1] - 1 */
    int32_t *to;
    int64_t *weight;
    int32_t *mass; /* how many vertices each one stands for; NULL: one */
};

#define EDGES_OF(edge, graph, vertex)                                                              \
    for (uint32_t edge = (graph)->first[vertex], edge##_end = (graph)->first[(vertex) + 1];        \
         (edge) < edge##_end; (edge)++)

/* `list` is called twice, and must pass the same edges to cut_graph_add each time. Repeated edges
 * are summed; loops and weights of 0 are dropped. */
struct cut_graph_builder;
typedef void edge_lister(struct cut_graph_builder *builder, const void *source);
struct cut_graph *cut_graph_build(int32_t vertices, edge_lister *list, const void *source);
void cut_graph_add(struct cut_graph_builder *builder, int32_t a, int32_t b, int64_t weight);

/* The graph among `members`, numbered as listed. `scratch` has a 0 for each vertex, before and
 * afterwards. */
struct cut_graph *cut_graph_among(const struct cut_graph *graph, const int32_t *members,
                                  int32_t count, int32_t *scratch);

/* The graph with a vertex for each of `count` parts, and their masses. */
struct cut_graph *cut_graph_contract(const struct cut_graph *graph, const int32_t *part,
                                     int32_t count);
void cut_graph_destroy(struct cut_graph *graph);

/* The weight of the edges between different parts; or, once that reaches `bound`, no less. */
int64_t cut_graph_cut_below(const struct cut_graph *graph, const int32_t *part, int64_t bound);

static inline int64_t cut_graph_cut(const struct cut_graph *graph, const int32_t *part)
{
    return cut_graph_cut_below(graph, part, INT64_MAX);
}

/* How many pairs of the `count` parts have an edge between them. */
int64_t cut_graph_joined_parts(const struct cut_graph *graph, const int32_t *part, int32_t count);

/* By how much the cut falls if `vertex` alone moves to the part `target`. */
static inline int64_t cut_graph_gain(const struct cut_graph *graph, const int32_t *part,
                                     int32_t vertex, int32_t target)
{
    int32_t own = part[vertex];
    int64_t gain = 0;
    EDGES_OF (edge, graph, vertex) {
        int32_t other = part[graph->to[edge]];
        gain += graph->weight[edge] * ((other == target) - (other == own));
    }
    return gain;
}

/* The cost of one pass over the graph, for bounding work without a clock. */
static inline int64_t cut_graph_work(const struct cut_graph *graph)
{
    return (int64_t)graph->first[graph->vertices] + graph->vertices + 1;
}

static inline int32_t cut_graph_mass(const struct cut_graph *graph, int32_t vertex)
{
    return graph->mass ? graph->mass[vertex] : 1;
}

/* The vertices of part p, ascending, are items[first[p]] to items[first[p + 1] - 1]. */
struct members {
    int32_t *first, *items;
};

struct members members_of(const int32_t *part, int32_t vertices, int32_t parts);
void members_clear(struct members *members);

static inline int32_t members_count(const struct members *members, int32_t part)
{
    return members->first[part + 1] - members->first[part];
}

/* The caller frees the copy. */
int32_t *numbers_copy(const int32_t *numbers, int32_t count);

#endif
