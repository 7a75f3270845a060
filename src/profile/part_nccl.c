/* Puts NCCL's peers and roots into world ranks, once its communicators' members are known. By its
 * name, this part finishes after the communicators' and before the peers'. */
#include "base/memory.h"
#include "profile/part.h"
#include "record/rows_gpu.h"

#include <stdlib.h>
#include <string.h>

struct nccl_traffic {
    int32_t rank;
    uint64_t comm;
    struct rank_peer peer;
};

struct nccl {
    struct profile *profile;
    struct index index;
    VEC(struct nccl_traffic) traffic;
};

static void *create(struct profile *profile)
{
    struct nccl *nccl = xcalloc(1, sizeof *nccl);
    nccl->profile = profile;
    return nccl;
}

static void read_table(void *state, const struct scan *scan, const struct table *table)
{
    struct nccl *nccl = state;
    struct table_cursor cursor;
    if (!scan_open(&cursor, table, &nccl_peer_table))
        return;
    for (const struct nccl_peer_row *row; (row = scan_next(scan, &cursor));) {
        int32_t rank = scan_selected_rank(scan, row->process, row->region);
        if (rank == PEER_NONE)
            continue;
        bool added;
        uint32_t id =
            index_add(&nccl->index, row->comm, (uint64_t)rank << 32 | (uint32_t)row->peer, &added);
        if (added)
            VEC_PUSH(&nccl->traffic,
                     (struct nccl_traffic){rank, row->comm, {PEER_NCCL, row->peer}});
        struct rank_peer *peer = &nccl->traffic.items[id].peer;
        peer->messages_sent += row->messages_sent;
        peer->bytes_sent += row->bytes_sent;
        peer->messages_received += row->messages_received;
        peer->bytes_received += row->bytes_received;
    }
}

static int compare_member(const void *key, const void *member)
{
    return COMPARE(*(const int32_t *)key, ((const struct profile_member *)member)->comm_rank);
}

static int32_t world_rank(const struct profile *profile, uint32_t comm, int32_t comm_rank)
{
    if (comm == INDEX_NONE)
        return PEER_FOLDED;
    const struct profile_comm *known = &profile->comms.items[comm];
    const struct profile_member *member = bsearch(
        &comm_rank, known->members.items, known->members.count, sizeof *member, compare_member);
    return member ? member->rank : PEER_OUTSIDE;
}

static void finish(void *state)
{
    struct nccl *nccl = state;
    struct profile *profile = nccl->profile;
    VEC_FOR (traffic, &nccl->traffic) {
        struct rank_peer peer = traffic->peer;
        peer.peer = world_rank(profile, profile_find_comm(profile, traffic->comm), peer.peer);
        VEC_PUSH(&profile->ranks[traffic->rank].peers, peer);
    }
    VEC_FOR (collective, &profile->collectives)
        if (collective->root >= 0 && call_is_nccl(collective->call))
            collective->root = world_rank(profile, collective->comm, collective->root);
}

static void destroy(void *state)
{
    struct nccl *nccl = state;
    index_clear(&nccl->index);
    free(nccl->traffic.items);
    free(nccl);
}

const struct profile_part part_nccl = {create, read_table, NULL, finish, destroy};
