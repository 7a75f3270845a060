/* Restores exact sizes: each surplus vertex pushes one vertex on through a chain of parts, found
 * by Dijkstra's search, to a part with room. */
#include "analysis/placement/partition/steps.h"
#include "base/memory.h"
#include "base/vec.h"

#include <stdlib.h>

enum {
    MOST_EXPANDED = 256, /* parts in one search, before a vertex jumps instead */
    MOST_FRONTIER = 1024,
    PASSES_OF_WORK = 60, /* over the graph, for all the searches together */
};

struct station {
    VEC(int32_t) members;
    int32_t search; /* the last one that reached it; the next three belong to that */
    int64_t cost;
    int32_t arrival; /* the vertex that would move in */
    bool expanded;
    int64_t pull; /* on the vertex being looked at */
};

struct chains {
    const struct cut_graph *graph;
    struct parts parts;
    int32_t *part;
    struct station *stations;
    VEC(int32_t) frontier;
    int32_t search, next_with_room;
    int64_t work_left;
};

static int32_t excess_of(const struct chains *chains, int32_t p)
{
    return (int32_t)chains->stations[p].members.count - chains->parts.sizes[p];
}

static void move(struct chains *chains, int32_t v, int32_t to)
{
    struct station *from = &chains->stations[chains->part[v]];
    size_t at = from->members.count - 1;
    while (from->members.items[at] != v)
        at--;
    from->members.items[at] = from->members.items[--from->members.count];
    VEC_PUSH(&chains->stations[to].members, v);
    chains->part[v] = to;
}

static void reach(struct chains *chains, int32_t p, int32_t arrival, int64_t cost)
{
    struct station *station = &chains->stations[p];
    if (station->search != chains->search) {
        if (chains->frontier.count >= MOST_FRONTIER && excess_of(chains, p) >= 0)
            return;
        station->search = chains->search;
        station->expanded = false;
        VEC_PUSH(&chains->frontier, p);
    } else if (station->expanded || cost >= station->cost) {
        return;
    }
    station->cost = cost;
    station->arrival = arrival;
}

static void expand(struct chains *chains, int32_t p)
{
    const struct cut_graph *graph = chains->graph;
    struct station *stations = chains->stations;
    stations[p].expanded = true;
    VEC_FOR (v, &stations[p].members) {
        EDGES_OF (edge, graph, *v)
            stations[chains->part[graph->to[edge]]].pull += graph->weight[edge];
        int64_t held = stations[p].pull;
        EDGES_OF (edge, graph, *v) {
            int32_t other = chains->part[graph->to[edge]];
            int64_t loss = held - stations[other].pull;
            if (other != p && stations[other].pull)
                reach(chains, other, *v, stations[p].cost + 1 + (loss > 0 ? loss : 0));
            stations[other].pull = 0;
        }
        chains->work_left -= 1 + graph->first[*v + 1] - graph->first[*v];
    }
}

static int32_t take_nearest(struct chains *chains)
{
    int32_t *items = chains->frontier.items;
    size_t best = 0;
    for (size_t i = 1; i < chains->frontier.count; i++) {
        if (chains->stations[items[i]].cost < chains->stations[items[best]].cost)
            best = i;
    }
    chains->work_left -= (int64_t)chains->frontier.count / 4;
    int32_t p = items[best];
    items[best] = items[--chains->frontier.count];
    return p;
}

struct jump {
    int32_t vertex, to;
    int64_t loss;
};

/* The cheapest move straight to a part with room, whether or not that is a neighbour. */
static struct jump best_jump(struct chains *chains, int32_t from)
{
    while (excess_of(chains, chains->next_with_room) >= 0)
        chains->next_with_room++;
    struct jump best = {-1, chains->next_with_room, INT64_MAX};
    VEC_FOR (v, &chains->stations[from].members) {
        int64_t loss = -cut_graph_gain(chains->graph, chains->part, *v, best.to);
        if (loss < best.loss)
            best = (struct jump){*v, best.to, loss};
    }
    return best;
}

static void shed_one(struct chains *chains, int32_t source)
{
    struct jump jump = best_jump(chains, source);
    chains->search++;
    chains->frontier.count = 0;
    reach(chains, source, -1, 0);
    for (int i = 0; i < MOST_EXPANDED && chains->frontier.count; i++) {
        int32_t p = take_nearest(chains);
        if (chains->stations[p].cost > jump.loss)
            break;
        if (excess_of(chains, p) < 0) {
            while (p != source) {
                int32_t v = chains->stations[p].arrival, previous = chains->part[v];
                move(chains, v, p);
                p = previous;
            }
            return;
        }
        if (i > 0 && chains->work_left < 0)
            break;
        expand(chains, p);
    }
    move(chains, jump.vertex, jump.to);
}

void restore_sizes(const struct cut_graph *graph, struct parts parts, int32_t *part)
{
    struct chains chains = {
        .graph = graph,
        .parts = parts,
        .part = part,
        .stations = xcalloc(parts.count, sizeof *chains.stations),
        .work_left = PASSES_OF_WORK * cut_graph_work(graph),
    };
    for (int32_t v = 0; v < graph->vertices; v++)
        VEC_PUSH(&chains.stations[part[v]].members, v);
    for (int32_t p = 0; p < parts.count; p++) {
        while (excess_of(&chains, p) > 0)
            shed_one(&chains, p);
    }
    for (int32_t p = 0; p < parts.count; p++)
        free(chains.stations[p].members.items);
    free(chains.stations);
    free(chains.frontier.items);
}
