/* Turns pairs and collectives into one graph, and measures placements on them. */
#include "analysis/placement/traffic.h"

#include "base/hash.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    COLLECTIVE_EDGES = 1 << 20, /* for all groups together, unless that leaves too few partners */
    LEAST_PARTNERS = 4,
};

/* Every member of an allreduce or a scan logically reaches every other, yet sends its buffer only
 * about twice, or once. */
static double moved_bytes(const struct graph_collective *collective, int32_t size)
{
    bool combines =
        collective->shape == SHAPE_PREFIX || strcasestr(collective->operation, "allreduce");
    return combines ? collective->bytes * 2 / size : collective->bytes;
}

static const struct graph_group *group_of(const struct comm_graph *graph,
                                          const struct graph_collective *collective)
{
    return &graph->groups.items[collective->group];
}

static bool is_partial(const struct comm_graph *graph, const struct graph_group *group)
{
    return group->size > 1 && group->size < graph->ranks;
}

typedef void flow_visitor(void *state, int32_t from, int32_t to, double bytes);

/* Shows the pairs, and those between each collective's root and its other members. */
static inline void visit_flows(const struct comm_graph *graph, flow_visitor *visit, void *state)
{
    for (int32_t rank = 0; rank < graph->ranks; rank++) {
        for (uint32_t pair = graph->first[rank]; pair < graph->first[rank + 1]; pair++) {
            if (graph->peer[pair] != rank)
                visit(state, rank, graph->peer[pair], graph->bytes[pair]);
        }
    }
    VEC_FOR (collective, &graph->collectives) {
        const struct graph_group *group = group_of(graph, collective);
        if (collective->root < 0 || !is_partial(graph, group))
            continue;
        bool outward = collective->shape == SHAPE_FROM_ROOT;
        for (int32_t i = 0; i < group->size; i++) {
            int32_t root = collective->root, member = group->members[i];
            if (member != root)
                visit(state, outward ? root : member, outward ? member : root,
                      collective->bytes / (group->size - 1));
        }
    }
}

struct listing {
    struct cut_graph_builder *builder;
    double scale;
};

static inline void list_flow(void *state, int32_t from, int32_t to, double bytes)
{
    const struct listing *listing = state;
    cut_graph_add(listing->builder, from, to, (int64_t)ceil(bytes * listing->scale));
}

/* Joins each member to `partners` others: to all of them if that is enough, else to a sample. */
static void list_group(struct listing *listing, const struct graph_group *group, double bytes,
                       int32_t partners)
{
    int32_t size = group->size;
    bool all = 2 * partners >= size - 1;
    for (int32_t i = 0; i < size; i++) {
        for (int32_t j = 0; all && j < i; j++)
            list_flow(listing, group->members[i], group->members[j], 2 * bytes / size / (size - 1));
        for (int32_t j = 0; !all && j < partners; j++) {
            int32_t other = (i + 1 + (int32_t)(hash_combine(i, j) % (size - 1))) % size;
            list_flow(listing, group->members[i], group->members[other], bytes / size / partners);
        }
    }
}

static void list_edges(struct cut_graph_builder *builder, const void *source)
{
    const struct place_traffic *traffic = source;
    const struct comm_graph *graph = traffic->graph;
    struct listing listing = {builder, traffic->scale};
    visit_flows(graph, list_flow, &listing);
    int64_t memberships = 1;
    for (size_t i = 0; i < graph->groups.count; i++)
        memberships += traffic->group_bytes[i] > 0 ? graph->groups.items[i].size : 0;
    int32_t partners = (int32_t)(COLLECTIVE_EDGES / memberships);
    for (size_t i = 0; i < graph->groups.count; i++) {
        if (traffic->group_bytes[i] > 0)
            list_group(&listing, &graph->groups.items[i], traffic->group_bytes[i],
                       partners > LEAST_PARTNERS ? partners : LEAST_PARTNERS);
    }
}

static void sum_flow(void *state, int32_t from, int32_t to, double bytes)
{
    (void)from;
    (void)to;
    *(double *)state += bytes;
}

struct place_traffic *place_traffic_create(const struct comm_graph *graph)
{
    struct place_traffic *traffic = xcalloc(1, sizeof *traffic);
    traffic->graph = graph;
    traffic->group_bytes = xcalloc(graph->groups.count, sizeof *traffic->group_bytes);
    visit_flows(graph, sum_flow, &traffic->bytes);
    VEC_FOR (collective, &graph->collectives) {
        const struct graph_group *group = group_of(graph, collective);
        double bytes = group->size > 1 ? moved_bytes(collective, group->size) : 0;
        if (!is_partial(graph, group)) {
            traffic->world_bytes += bytes;
            continue;
        }
        traffic->collective_bytes += bytes;
        if (collective->root < 0) {
            traffic->group_bytes[collective->group] += bytes;
            traffic->bytes += bytes;
        }
    }
    /* A power of two keeps whole bytes exact, up to 2^56 of them. */
    traffic->scale = ldexp(1, 55 - ilogb(fmax(traffic->bytes, 0x1p-900)));
    traffic->cut = cut_graph_build(graph->ranks, list_edges, traffic);
    return traffic;
}

void place_traffic_destroy(struct place_traffic *traffic)
{
    if (!traffic)
        return;
    cut_graph_destroy(traffic->cut);
    free(traffic->group_bytes);
    free(traffic);
}

struct tally {
    const int32_t *node_of;
    struct node_traffic *rows;
    int32_t *present; /* by node: the members of the group at hand */
};

static inline void tally_flow(void *state, int32_t from, int32_t to, double bytes)
{
    const struct tally *tally = state;
    int32_t a = tally->node_of[from], b = tally->node_of[to];
    if (a == b) {
        tally->rows[a].on_node += bytes;
    } else {
        tally->rows[a].sent += bytes;
        tally->rows[b].received += bytes;
    }
}

static void tally_group(struct tally *tally, const struct graph_group *group, double bytes)
{
    double each = bytes / group->size / (group->size - 1);
    for (int32_t i = 0; i < group->size; i++)
        tally->present[tally->node_of[group->members[i]]]++;
    for (int32_t i = 0; i < group->size; i++) {
        int32_t node = tally->node_of[group->members[i]];
        double here = tally->present[node], away = each * here * (group->size - here);
        tally->rows[node].on_node += each * here * (here - 1);
        tally->rows[node].sent += away;
        tally->rows[node].received += away;
        tally->present[node] = 0;
    }
}

struct node_traffic *place_traffic_by_node(const struct place_traffic *traffic,
                                           const int32_t *node_of, int32_t nodes)
{
    const struct comm_graph *graph = traffic->graph;
    struct tally tally = {node_of, xcalloc(nodes, sizeof *tally.rows),
                          xcalloc(nodes, sizeof *tally.present)};
    visit_flows(graph, tally_flow, &tally);
    for (size_t i = 0; i < graph->groups.count; i++) {
        if (traffic->group_bytes[i] > 0)
            tally_group(&tally, &graph->groups.items[i], traffic->group_bytes[i]);
    }
    free(tally.present);
    return tally.rows;
}

double place_traffic_off_node(const struct place_traffic *traffic, const int32_t *node_of,
                              int32_t nodes)
{
    struct node_traffic *rows = place_traffic_by_node(traffic, node_of, nodes);
    double bytes = 0;
    for (int32_t node = 0; node < nodes; node++)
        bytes += rows[node].sent;
    free(rows);
    return bytes;
}
