/* I/O server ranks: finding them, and giving them their nodes. */
#include "analysis/placement/servers.h"

#include "base/memory.h"
#include "profile/io.h"

#include <stdlib.h>

enum {
    INFLOW_FACTOR = 8,  /* a server receives this many times what it sends */
    RANKS_A_SERVER = 3, /* at least */
};

struct flow {
    double sent, received, written;
    int32_t senders;
};

/* Returns the bytes that all ranks wrote. */
static double add_writes(const struct profile *profile, struct flow *flows)
{
    const struct io_profile *io = profile ? profile_io(profile) : NULL;
    if (!io)
        return 0;
    double total = 0;
    VEC_FOR (use, &io->uses) {
        if (use->rank >= 0 && use->rank < profile->rank_count) {
            flows[use->rank].written += (double)use->own[IO_WRITE].bytes;
            total += (double)use->own[IO_WRITE].bytes;
        }
    }
    return total;
}

range_set servers_detect(const struct comm_graph *graph, const struct profile *profile)
{
    struct flow *flows = xcalloc(graph->ranks, sizeof *flows);
    for (int32_t rank = 0; rank < graph->ranks; rank++) {
        for (uint32_t pair = graph->first[rank]; pair < graph->first[rank + 1]; pair++) {
            if (graph->peer[pair] == rank)
                continue;
            flows[rank].sent += graph->bytes[pair];
            flows[graph->peer[pair]].received += graph->bytes[pair];
            flows[graph->peer[pair]].senders++;
        }
    }
    double mean_written = add_writes(profile, flows) / graph->ranks;
    range_set found = {0};
    for (int32_t rank = 0; rank < graph->ranks; rank++) {
        const struct flow *flow = &flows[rank];
        /* The last rank of a sweep only receives too, but no more than its neighbours send on. */
        bool sink = flow->senders > 1 && flow->received > INFLOW_FACTOR * flow->sent;
        bool evident = mean_written > 0 ? flow->written > mean_written : flow->senders > 3;
        if (sink && evident)
            ranges_add(&found, rank);
    }
    if (ranges_size(&found) * RANKS_A_SERVER > (uint64_t)graph->ranks)
        found.count = 0;
    free(flows);
    return found;
}

static void spread(struct seating *seating, int32_t count)
{
    for (int32_t i = 0; i < count; i++) {
        int32_t node = (int32_t)((int64_t)i * seating->nodes / count);
        while (!seating->compute[node])
            node = (node + 1) % seating->nodes;
        seating->compute[node]--;
        seating->servers[node]++;
    }
}

static int gather(struct seating *seating, struct node_set nodes, int32_t count, int32_t per_node,
                  struct error *err)
{
    for (int32_t left = count; left > 0; seating->nodes++) {
        if (seating->nodes == nodes.count)
            return error_set(
                err,
                "the job does not fit its nodes: with %d I/O servers a node, %d of its "
                "%d servers are left after all %d nodes",
                per_node, left, count, nodes.count);
        int32_t room = nodes.capacities[seating->nodes];
        room = per_node < room ? per_node : room;
        seating->compute[seating->nodes] = 0;
        left -= seating->servers[seating->nodes] = left < room ? left : room;
    }
    return 0;
}

int servers_seat(const struct servers *servers, struct node_set nodes, int32_t ranks,
                 struct seating *seating, struct error *err)
{
    int32_t count = (int32_t)ranges_size(&servers->ranks);
    *seating = (struct seating){.servers = xcalloc(nodes.count, sizeof *seating->servers)};
    seating->nodes =
        nodes_fill(nodes, servers->gathered ? ranks - count : ranks, &seating->compute, err);
    if (seating->nodes < 0)
        return -1;
    if (!servers->gathered) {
        spread(seating, count);
        return 0;
    }
    seating->compute = xrealloc(seating->compute, nodes.count, sizeof *seating->compute);
    return gather(seating, nodes, count, servers->per_node, err);
}

/* The node with a seat left that `rank` has most traffic with, or -1. */
static int32_t closest_node(const struct cut_graph *graph, const int32_t *node_of, int32_t rank,
                            const int32_t *room, int64_t *pull)
{
    int32_t best = -1;
    EDGES_OF (edge, graph, rank) {
        int32_t node = node_of[graph->to[edge]];
        if (node < 0 || !room[node])
            continue;
        pull[node] += graph->weight[edge];
        if (best < 0 || pull[node] > pull[best])
            best = node;
    }
    EDGES_OF (edge, graph, rank) {
        if (node_of[graph->to[edge]] >= 0)
            pull[node_of[graph->to[edge]]] = 0;
    }
    return best;
}

void servers_assign(const struct servers *servers, const struct seating *seating,
                    const struct cut_graph *graph, int32_t *node_of)
{
    int32_t *room = numbers_copy(seating->servers, seating->nodes), next = 0;
    int64_t *pull = xcalloc(seating->nodes, sizeof *pull);
    VEC_FOR (range, &servers->ranks) {
        for (uint32_t rank = range->first; rank <= range->last; rank++) {
            while (!room[next])
                next++;
            int32_t node = closest_node(graph, node_of, (int32_t)rank, room, pull);
            node_of[rank] = node < 0 ? next : node;
            room[node_of[rank]]--;
        }
    }
    free(pull);
    free(room);
}
