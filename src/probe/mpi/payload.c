/* The bytes that a rank contributes to a collective and gets from it. */
#include "probe/mpi/payload.h"

#include "probe/mpi/peer.h"
#include "probe/mpi/topology.h"

/* In an intercommunicator the root is no member, and the rest of its group takes no part. */
struct role {
    bool root, member;
};

static struct role take_role(struct call *call, int root)
{
    struct comm *comm = call->comm;
    if (comm->inter && root == library.abi.root) {
        call->pending.peer = call->thread->segment->rank;
        return (struct role){.root = true};
    }
    call->pending.peer = root >= 0 ? comm_world_rank(comm, root) : PEER_NONE;
    return (struct role){.root = !comm->inter && root == comm->rank, .member = root >= 0};
}

static int64_t count_of(struct blocks blocks, int32_t index)
{
    if (blocks.form == BLOCKS_ALIKE)
        return (int64_t)blocks.counts;
    return blocks.large ? ((const int64_t *)blocks.counts)[index]
                        : ((const int *)blocks.counts)[index];
}

static uint64_t one_block(struct call *call, struct blocks blocks, int32_t index)
{
    int64_t count = count_of(blocks, index);
    bool own_type = blocks.form == BLOCKS_TYPED && count > 0;
    return datatype_bytes(call, count,
                          own_type ? library_handle_at(blocks.types, (size_t)index) : blocks.types);
}

static uint64_t all_blocks(struct call *call, struct blocks blocks, int32_t count)
{
    if (blocks.form == BLOCKS_ALIKE)
        return (uint64_t)count * one_block(call, blocks, 0);
    uint64_t sum = 0;
    for (int32_t i = 0; i < count; i++)
        sum += blocks.form == BLOCKS_TYPED ? one_block(call, blocks, i)
                                           : (uint64_t)count_of(blocks, i);
    return blocks.form == BLOCKS_TYPED ? sum : datatype_bytes(call, (int64_t)sum, blocks.types);
}

/* This rank's own block, which the other side's arguments describe when it stays in place. */
static uint64_t own_block(struct call *call, word buffer, struct blocks own, struct blocks other)
{
    return buffer == library.abi.in_place ? one_block(call, other, call->comm->rank)
                                          : one_block(call, own, 0);
}

void payload_exscan(struct call *call, int64_t count, word type)
{
    call->sent = datatype_bytes(call, count, type);
    call->received = call->comm->rank ? call->sent : 0;
}

void payload_bcast(struct call *call, int64_t count, word type, int root)
{
    struct role role = take_role(call, root);
    if (role.root)
        call->sent = datatype_bytes(call, count, type);
    else if (role.member)
        call->received = datatype_bytes(call, count, type);
}

void payload_reduce(struct call *call, int64_t count, word type, int root)
{
    struct role role = take_role(call, root);
    if (role.member)
        call->sent = datatype_bytes(call, count, type);
    if (role.root)
        call->received = datatype_bytes(call, count, type);
}

void payload_gather(struct call *call, word sendbuf, struct blocks out, struct blocks in, int root)
{
    struct role role = take_role(call, root);
    if (role.member)
        call->sent = role.root ? own_block(call, sendbuf, out, in) : one_block(call, out, 0);
    if (role.root)
        call->received = all_blocks(call, in, call->comm->peers);
}

void payload_scatter(struct call *call, word recvbuf, struct blocks out, struct blocks in, int root)
{
    struct role role = take_role(call, root);
    if (role.root)
        call->sent = all_blocks(call, out, call->comm->peers);
    if (role.member)
        call->received = role.root ? own_block(call, recvbuf, in, out) : one_block(call, in, 0);
}

void payload_allgather(struct call *call, word sendbuf, struct blocks out, struct blocks in)
{
    call->sent = own_block(call, sendbuf, out, in);
    call->received = all_blocks(call, in, call->comm->peers);
}

void payload_alltoall(struct call *call, word sendbuf, struct blocks out, struct blocks in)
{
    call->received = all_blocks(call, in, call->comm->peers);
    call->sent =
        sendbuf == library.abi.in_place ? call->received : all_blocks(call, out, call->comm->peers);
}

void payload_reduce_scatter(struct call *call, struct blocks in)
{
    call->sent = all_blocks(call, in, call->comm->size);
    call->received = one_block(call, in, call->comm->rank);
}

static uint64_t neighbour_blocks(struct call *call, struct blocks blocks, bool sending,
                                 bool prepared)
{
    const struct neighbours *neighbours = call->comm->neighbours;
    const int *ranks = sending ? neighbours->destinations : neighbours->sources;
    int count = sending ? neighbours->destination_count : neighbours->source_count;
    uint64_t sum = 0;
    for (int i = 0; i < count; i++) {
        int32_t rank = comm_world_rank(call->comm, ranks[i]);
        uint64_t bytes = rank == PEER_NONE ? 0 : one_block(call, blocks, i);
        sum += bytes;
        if (!bytes || prepared)
            continue;
        if (sending)
            peer_sent(peer_find(call, rank, PEER_NEIGHBOUR), bytes, 0);
        else
            peer_received(peer_find(call, rank, PEER_NEIGHBOUR), bytes, 0);
    }
    return sum;
}

void payload_neighbour_alltoall(struct call *call, struct blocks out, struct blocks in,
                                bool prepared)
{
    struct comm *comm = call->comm;
    if (!comm->neighbours && !(comm->neighbours = neighbours_create(comm->handle)))
        return;
    call->sent = neighbour_blocks(call, out, true, prepared);
    call->received = neighbour_blocks(call, in, false, prepared);
    if (prepared) {
        static bool said;
        segment_gap(&said, "bytes by neighbour",
                    "persistent neighbourhood collectives are counted in total only");
    }
}

/* Like any gather, it contributes its buffer once. */
void payload_neighbour_allgather(struct call *call, struct blocks out, struct blocks in,
                                 bool prepared)
{
    payload_neighbour_alltoall(call, out, in, prepared);
    if (call->sent)
        call->sent = one_block(call, out, 0);
}
