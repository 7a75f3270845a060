/* The undirected graph that is partitioned. */
#include "analysis/placement/partition/cut_graph.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

struct cut_graph_builder {
    struct cut_graph *graph;
    uint32_t *next; /* NULL while edges are only counted */
};

static struct cut_graph *create(int32_t vertices)
{
    struct cut_graph *graph = xcalloc(1, sizeof *graph);
    graph->vertices = vertices;
    graph->first = xcalloc((size_t)vertices + 1, sizeof *graph->first);
    return graph;
}

static void reserve(struct cut_graph *graph, size_t edges)
{
    graph->to = xrealloc(graph->to, edges + 1, sizeof *graph->to);
    graph->weight = xrealloc(graph->weight, edges + 1, sizeof *graph->weight);
}

void cut_graph_destroy(struct cut_graph *graph)
{
    if (!graph)
        return;
    free(graph->first);
    free(graph->to);
    free(graph->weight);
    free(graph->mass);
    free(graph);
}

static void add_end(struct cut_graph_builder *builder, int32_t from, int32_t to, int64_t weight)
{
    if (!builder->next) {
        builder->graph->first[from + 1]++;
        return;
    }
    uint32_t edge = builder->next[from]++;
    builder->graph->to[edge] = to;
    builder->graph->weight[edge] = weight;
}

void cut_graph_add(struct cut_graph_builder *builder, int32_t a, int32_t b, int64_t weight)
{
    if (a == b || weight <= 0)
        return;
    add_end(builder, a, b, weight);
    add_end(builder, b, a, weight);
}

/* Appends rows to a graph, summing the edges of a row that go to the same vertex. */
struct row_writer {
    struct cut_graph *graph;
    uint32_t *after; /* by vertex: one past the last edge written to it */
    uint32_t start, end;
};

static inline void write_edge(struct row_writer *row, int32_t to, int64_t weight)
{
    if (row->after[to] > row->start) {
        row->graph->weight[row->after[to] - 1] += weight;
        return;
    }
    row->graph->to[row->end] = to;
    row->graph->weight[row->end] = weight;
    row->after[to] = ++row->end;
}

static void merge_repeats(struct cut_graph *graph)
{
    struct row_writer row = {graph, xcalloc(graph->vertices, sizeof *row.after), 0, 0};
    for (int32_t v = 0; v < graph->vertices; v++) {
        row.start = row.end;
        EDGES_OF (edge, graph, v)
            write_edge(&row, graph->to[edge], graph->weight[edge]);
        graph->first[v] = row.start;
    }
    graph->first[graph->vertices] = row.end;
    reserve(graph, row.end);
    free(row.after);
}

struct cut_graph *cut_graph_build(int32_t vertices, edge_lister *list, const void *source)
{
    struct cut_graph *graph = create(vertices);
    struct cut_graph_builder builder = {graph, NULL};
    list(&builder, source);
    builder.next = xcalloc(vertices, sizeof *builder.next);
    for (int32_t v = 0; v < vertices; v++) {
        builder.next[v] = graph->first[v];
        graph->first[v + 1] += graph->first[v];
    }
    reserve(graph, graph->first[vertices]);
    list(&builder, source);
    free(builder.next);
    merge_repeats(graph);
    return graph;
}

struct cut_graph *cut_graph_among(const struct cut_graph *graph, const int32_t *members,
                                  int32_t count, int32_t *scratch)
{
    struct cut_graph *among = create(count);
    size_t most = 0;
    for (int32_t i = 0; i < count; i++) {
        scratch[members[i]] = i + 1;
        most += graph->first[members[i] + 1] - graph->first[members[i]];
    }
    reserve(among, most);
    uint32_t end = 0;
    for (int32_t i = 0; i < count; i++) {
        EDGES_OF (edge, graph, members[i]) {
            /* Written in any case, since a branch here is mispredicted at every boundary. */
            int32_t local = scratch[graph->to[edge]];
            among->to[end] = local - 1;
            among->weight[end] = graph->weight[edge];
            end += local != 0;
        }
        among->first[i + 1] = end;
    }
    for (int32_t i = 0; i < count; i++)
        scratch[members[i]] = 0;
    return among;
}

struct cut_graph *cut_graph_contract(const struct cut_graph *graph, const int32_t *part,
                                     int32_t count)
{
    struct cut_graph *coarse = create(count);
    coarse->mass = xcalloc(count, sizeof *coarse->mass);
    reserve(coarse, graph->first[graph->vertices]);
    struct members members = members_of(part, graph->vertices, count);
    struct row_writer row = {coarse, xcalloc(count, sizeof *row.after), 0, 0};
    for (int32_t p = 0; p < count; p++) {
        row.start = row.end;
        for (int32_t i = members.first[p]; i < members.first[p + 1]; i++) {
            int32_t v = members.items[i];
            coarse->mass[p] += cut_graph_mass(graph, v);
            EDGES_OF (edge, graph, v) {
                if (part[graph->to[edge]] != p)
                    write_edge(&row, part[graph->to[edge]], graph->weight[edge]);
            }
        }
        coarse->first[p + 1] = row.end;
    }
    reserve(coarse, row.end);
    free(row.after);
    members_clear(&members);
    return coarse;
}

int64_t cut_graph_cut_below(const struct cut_graph *graph, const int32_t *part, int64_t bound)
{
    int64_t twice = 0;
    for (int32_t v = 0; v < graph->vertices && twice / 2 < bound; v++) {
        int32_t own = part[v];
        EDGES_OF (edge, graph, v)
            twice += graph->weight[edge] * (part[graph->to[edge]] != own);
    }
    return twice / 2;
}

int64_t cut_graph_joined_parts(const struct cut_graph *graph, const int32_t *part, int32_t count)
{
    struct members members = members_of(part, graph->vertices, count);
    int32_t *met_by = xcalloc(count, sizeof *met_by); /* the last part to reach it, plus 1 */
    int64_t twice = 0;
    for (int32_t p = 0; p < count; p++) {
        met_by[p] = p + 1;
        for (int32_t i = members.first[p]; i < members.first[p + 1]; i++) {
            EDGES_OF (edge, graph, members.items[i]) {
                int32_t *met = &met_by[part[graph->to[edge]]];
                twice += *met != p + 1;
                *met = p + 1;
            }
        }
    }
    free(met_by);
    members_clear(&members);
    return twice / 2;
}

struct members members_of(const int32_t *part, int32_t vertices, int32_t parts)
{
    struct members members = {xcalloc((size_t)parts + 2, sizeof *members.first),
                              xcalloc(vertices, sizeof *members.items)};
    for (int32_t v = 0; v < vertices; v++)
        members.first[part[v] + 2]++;
    for (int32_t p = 0; p < parts; p++)
        members.first[p + 2] += members.first[p + 1];
    for (int32_t v = 0; v < vertices; v++)
        members.items[members.first[part[v] + 1]++] = v;
    return members;
}

void members_clear(struct members *members)
{
    free(members->first);
    free(members->items);
    *members = (struct members){0};
}

int32_t *numbers_copy(const int32_t *numbers, int32_t count)
{
    return memcpy(xcalloc(count, sizeof *numbers), numbers, (size_t)count * sizeof *numbers);
}
