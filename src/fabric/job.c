/* A profile's traffic as flows between ranks. A library's algorithm for a collective is not known,
 * so each is laid out as the usual one for long messages. */
#include "fabric/job.h"

#include "base/memory.h"
#include "profile/graph/comm_graph.h"

#include <stdlib.h>
#include <string.h>

static void add_flow(struct fabric_job *job, int32_t from, int32_t to, double bytes)
{
    if (from != to && bytes > 0)
        VEC_PUSH(&job->flows, (struct fabric_flow){from, to, bytes});
}

/* Each member sends `bytes` to the next; the last to the first only in a ring. */
static void add_chain(struct fabric_job *job, const struct graph_group *group, double bytes,
                      bool ring)
{
    for (int32_t i = 0; i < group->size - !ring; i++)
        add_flow(job, group->members[i], group->members[(i + 1) % group->size], bytes);
}

/* Copies and sums go along a binomial tree; the blocks of a scatter or a gather go directly. */
static void add_rooted(struct fabric_job *job, const struct graph_collective *collective,
                       const struct graph_group *group)
{
    bool direct =
        strcasestr(collective->operation, "scatter") || strcasestr(collective->operation, "gather");
    int32_t root = 0, size = group->size;
    while (root < size - 1 && group->members[root] != collective->root)
        root++;
    for (int32_t i = 1; i < size; i++) {
        int32_t child = group->members[(root + i) % size];
        int32_t parent = group->members[(root + (direct ? 0 : i & (i - 1))) % size];
        bool outward = collective->shape == SHAPE_FROM_ROOT;
        add_flow(job, outward ? parent : child, outward ? child : parent,
                 collective->bytes / (size - 1));
    }
}

static void add_collectives(struct fabric_job *job, const struct comm_graph *graph)
{
    double *exchanged = xcalloc(graph->groups.count, sizeof *exchanged);
    VEC_FOR (collective, &graph->collectives) {
        const struct graph_group *group = &graph->groups.items[collective->group];
        double size = group->size;
        if (size < 2)
            continue;
        job->modelled = true;
        if (collective->shape == SHAPE_PREFIX)
            add_chain(job, group, collective->bytes / collective->pairs, false);
        else if (collective->shape != SHAPE_ALL_TO_ALL)
            add_rooted(job, collective, group);
        else if (strcasestr(collective->operation, "alltoall"))
            exchanged[collective->group] += collective->bytes / collective->pairs;
        else if (strcasestr(collective->operation, "allreduce"))
            add_chain(job, group, 2 * collective->bytes / size / size, true);
        else
            add_chain(job, group, collective->bytes / size, true);
    }
    for (size_t i = 0; i < graph->groups.count; i++) {
        if (exchanged[i] == 0)
            continue;
        struct fabric_exchange exchange = {.bytes = exchanged[i]};
        for (int32_t member = 0; member < graph->groups.items[i].size; member++)
            VEC_PUSH(&exchange.members, graph->groups.items[i].members[member]);
        VEC_PUSH(&job->exchanges, exchange);
    }
    free(exchanged);
}

void fabric_job_add_graph(struct fabric_job *job, const struct comm_graph *graph)
{
    for (int32_t rank = 0; rank < graph->ranks; rank++)
        for (uint32_t pair = graph->first[rank]; pair < graph->first[rank + 1]; pair++)
            add_flow(job, rank, graph->peer[pair], graph->bytes[pair]);
    add_collectives(job, graph);
    job->omitted_bytes += graph->omitted_bytes;
}

void fabric_job_from_profile(struct fabric_job *job, const char *name,
                             const struct profile *profile)
{
    double covered = profile->to - profile->from;
    *job = (struct fabric_job){xstrdup(name), covered > 0 ? covered : 1};
    for (int32_t rank = 0; rank < profile->rank_count; rank++) {
        uint32_t host = INDEX_NONE;
        if (profile_has_rank(profile, rank))
            host = names_add(&job->hosts, profile->nodes.items[profile->ranks[rank].node].host);
        VEC_PUSH(&job->rank_hosts, host);
    }
    struct comm_graph *graph = comm_graph_from_profile(profile);
    fabric_job_add_graph(job, graph);
    comm_graph_destroy(graph);
}

void fabric_job_clear(struct fabric_job *job)
{
    VEC_FOR (exchange, &job->exchanges)
        free(exchange->members.items);
    free(job->exchanges.items);
    free(job->flows.items);
    free(job->rank_hosts.items);
    names_clear(&job->hosts);
    free(job->name);
    *job = (struct fabric_job){0};
}
