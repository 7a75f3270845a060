/* The communication graph of a recorded step. */
#include "base/memory.h"
#include "profile/graph/graph_builder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* How a member's own totals give the bytes of each of its pairs. */
enum share {
    SHARE_RECEIVED,
    SHARE_SENT,
    SHARE_BLOCK, /* what it sends holds a block for every member */
};

/* The first whose word is in a call's name applies, to non-blocking, persistent and NCCL calls
 * alike. */
static const struct operation {
    const char *word;
    enum collective_shape shape;
    enum share share;
} operations[] = {
    {"reduce_scatter", SHAPE_ALL_TO_ALL, SHARE_BLOCK},
    {"reducescatter", SHAPE_ALL_TO_ALL, SHARE_BLOCK},
    {"alltoall", SHAPE_ALL_TO_ALL, SHARE_BLOCK},
    {"allreduce", SHAPE_ALL_TO_ALL, SHARE_SENT},
    {"allgather", SHAPE_ALL_TO_ALL, SHARE_SENT},
    {"bcast", SHAPE_FROM_ROOT, SHARE_RECEIVED},
    {"broadcast", SHAPE_FROM_ROOT, SHARE_RECEIVED},
    {"scatter", SHAPE_FROM_ROOT, SHARE_RECEIVED},
    {"reduce", SHAPE_TO_ROOT, SHARE_SENT},
    {"gather", SHAPE_TO_ROOT, SHARE_SENT},
    {"scan", SHAPE_PREFIX, SHARE_SENT},
};

typedef VEC(double) share_list;

static void add_pair(struct graph_builder *builder, int32_t from, int32_t to, uint64_t bytes,
                     uint64_t messages, double *omitted)
{
    if (from < 0 || to < 0 ||
        graph_builder_add(builder, (uint64_t)from, (uint64_t)to, (double)bytes, messages, NULL) < 0)
        *omitted += (double)bytes;
}

static struct comm_graph *graph_of_pairs(const struct profile *profile)
{
    struct graph_builder builder = {.has_messages = true, .ranks = profile->rank_count};
    size_t rows = 0;
    for (int32_t rank = 0; rank < profile->rank_count; rank++)
        rows += profile->ranks[rank].peers.count;
    graph_builder_reserve(&builder, rows);
    double omitted = 0;
    for (int32_t rank = 0; rank < profile->rank_count; rank++) {
        if (!profile_has_rank(profile, rank))
            continue;
        VEC_FOR (row, &profile->ranks[rank].peers) {
            if (row->traffic == PEER_INTERNAL)
                continue;
            add_pair(&builder, rank, row->peer, row->bytes_sent, row->messages_sent, &omitted);
            /* Nobody else tells of a fetch, or of what an unrecorded rank sent. */
            if (row->traffic == PEER_RMA ||
                (row->peer >= 0 && !profile_has_rank(profile, row->peer)))
                add_pair(&builder, row->peer, rank, row->bytes_received, row->messages_received,
                         &omitted);
        }
    }
    struct comm_graph *graph = graph_builder_finish(&builder);
    graph->omitted_bytes = omitted;
    return graph;
}

/* NULL for a call that moves no data, or whose blocks are already among the pairs. */
static const struct operation *operation_of(const char *call)
{
    for (size_t i = 0; i < COUNT_OF(operations) && !strcasestr(call, "neighbor"); i++)
        if (strcasestr(call, operations[i].word))
            return &operations[i];
    return NULL;
}

static uint32_t group_of(struct comm_graph *graph, struct index *known,
                         const struct profile_comm *comm)
{
    uint64_t hash = 0;
    VEC_FOR (member, &comm->members)
        hash = hash_combine(hash, (uint64_t)member->rank);
    bool added;
    uint32_t id = index_add(known, hash, comm->members.count, &added);
    if (added) {
        struct graph_group group = {0, xcalloc(comm->members.count, sizeof *group.members)};
        VEC_FOR (member, &comm->members)
            group.members[group.size++] = member->rank;
        VEC_PUSH(&graph->groups, group);
    }
    return id;
}

static int compare_shares(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

/* `shares` has the bytes a pair of each member that took part, the root aside. */
static void summarise(struct graph_collective *vertex, share_list *shares, int32_t size)
{
    double pairs_each = vertex->shape == SHAPE_ALL_TO_ALL ? size - 1
                        : vertex->shape == SHAPE_PREFIX   ? (size - 1) / 2.0
                                                          : 1;
    size_t alike = 1;
    while (alike < shares->count && shares->items[alike] == shares->items[0])
        alike++;
    if (alike < shares->count)
        vec_sort(shares->items, shares->count, sizeof *shares->items, compare_shares);
    vertex->scale = shares->items[shares->count / 2];
    vertex->pairs = pairs_each * (double)shares->count;
    VEC_FOR (share, shares) {
        vertex->bytes += *share * pairs_each;
        vertex->deviation += fabs(*share - vertex->scale) * pairs_each;
    }
}

static bool is_rooted(const struct operation *operation)
{
    return operation->shape == SHAPE_FROM_ROOT || operation->shape == SHAPE_TO_ROOT;
}

static bool has_known_pairs(const struct profile *profile, const struct profile_collective *call,
                            const struct operation *operation)
{
    return call->comm != INDEX_NONE && !profile->comms.items[call->comm].remote_size &&
           (call->root >= 0 || !is_rooted(operation));
}

/* `kinds` is NULL for each collective that gets no vertex. */
static share_list *collect_shares(const struct profile *profile,
                                  const struct operation *const *kinds)
{
    share_list *shares = xcalloc(profile->collectives.count, sizeof *shares);
    for (int32_t rank = 0; rank < profile->rank_count; rank++) {
        if (!profile_has_rank(profile, rank))
            continue;
        VEC_FOR (own, &profile->ranks[rank].collectives) {
            const struct profile_collective *call = &profile->collectives.items[own->collective];
            const struct operation *kind = kinds[own->collective];
            if (!kind || (is_rooted(kind) && rank == call->root))
                continue;
            double share = (double)(kind->share == SHARE_RECEIVED ? own->totals.bytes_received
                                                                  : own->totals.bytes_sent);
            if (kind->share == SHARE_BLOCK)
                share /= profile->comms.items[call->comm].size;
            VEC_PUSH(&shares[own->collective], share);
        }
    }
    return shares;
}

static void add_collectives(struct comm_graph *graph, const struct profile *profile)
{
    size_t count = profile->collectives.count;
    const struct operation **kinds = xcalloc(count, sizeof(const struct operation *));
    for (size_t i = 0; i < count; i++) {
        const struct profile_collective *call = &profile->collectives.items[i];
        const struct operation *kind = operation_of(call->call);
        if (kind && has_known_pairs(profile, call, kind))
            kinds[i] = kind;
        else if (kind)
            graph->omitted_bytes += (double)call->totals.bytes_sent;
    }

    share_list *shares = collect_shares(profile, kinds);
    uint32_t *groups = xcalloc(profile->comms.count, sizeof *groups); /* the group + 1 */
    struct index known = {0};
    for (size_t i = 0; i < count; i++) {
        if (!kinds[i] || !shares[i].count)
            continue;
        const struct profile_collective *call = &profile->collectives.items[i];
        const struct profile_comm *comm = &profile->comms.items[call->comm];
        struct graph_collective vertex = {
            .shape = kinds[i]->shape,
            .root = is_rooted(kinds[i]) ? call->root : PEER_NONE,
            .instances = call->instances,
        };
        summarise(&vertex, &shares[i], comm->size);
        free(shares[i].items);
        if (vertex.bytes == 0)
            continue;
        if (!groups[call->comm])
            groups[call->comm] = group_of(graph, &known, comm) + 1;
        vertex.group = groups[call->comm] - 1;
        vertex.operation = xstrdup(call->call);
        VEC_PUSH(&graph->collectives, vertex);
    }
    index_clear(&known);
    free(groups);
    free(shares);
    free((void *)kinds);
}

static void note_topology(struct comm_graph *graph, const struct profile *profile)
{
    VEC_FOR (comm, &profile->comms) {
        if (comm->size != graph->ranks || graph->topology.axes)
            continue;
        for (uint32_t axis = 0; axis < comm->dimensions; axis++) {
            if (comm->extents[axis] == 1)
                continue;
            graph->topology.periodic[graph->topology.axes] = comm->periodic >> axis & 1;
            graph->topology.dims[graph->topology.axes++] = comm->extents[axis];
        }
    }
}

struct comm_graph *comm_graph_from_profile(const struct profile *profile)
{
    struct comm_graph *graph = graph_of_pairs(profile);
    add_collectives(graph, profile);
    note_topology(graph, profile);
    return graph;
}
