/* NCCL's communicators, collectives and sends. */
#include "probe/gpu/nccl.h"

#include "probe/core/module.h"
#include "probe/core/pool.h"
#include "probe/mpi/collective.h"
#include "record/live_gpu.h"

#include <errno.h>

struct nccl_comm {
    uint64_t id, parent;
    const char *made_by;
    uint32_t record, children;
    int32_t rank, size; /* `size` is 0 until they are known */
};

/* Frameworks make a communicator in one thread and use it in another. */
static struct lock lock;
static struct map comms;

static struct nccl_comm *find(word handle)
{
    lock_acquire(&lock);
    struct nccl_comm *comm = map_find(&comms, handle, 0);
    lock_release(&lock);
    return comm;
}

static struct nccl_comm *add(word handle, struct nccl_comm value)
{
    struct nccl_comm *comm = handle ? pool_take(sizeof *comm) : NULL;
    if (!comm)
        return NULL;
    *comm = value;
    lock_acquire(&lock);
    map_put(&comms, handle, 0, comm);
    lock_release(&lock);
    return comm;
}

static void publish(struct nccl_comm *comm)
{
    struct live_comm *live = segment_add(sizeof *live);
    if (!live)
        return;
    live->id = comm->id;
    live->parent = comm->parent;
    live->rank = comm->rank;
    live->size = comm->size;
    segment_copy_text(live->made_by, sizeof live->made_by, comm->made_by);
    segment_publish(&live->record, LIVE_COMM);
    comm->record = segment_offset(live);
}

static bool ask(const char *symbol, word handle, int32_t *answer)
{
    int saved = errno;
    int (*query)(word, int *) = (int (*)(word, int *))module_next_symbol(symbol);
    bool answered = query && query(handle, answer) == NCCL_RESULT_SUCCESS;
    errno = saved;
    return answered;
}

/* After a call was accepted, the communicator is ready to be asked. One whose creation was not seen
 * gets an id of this process's own. */
static struct nccl_comm *in_use(word handle)
{
    struct nccl_comm *comm = find(handle);
    if (!comm) {
        uint64_t own = hash_combine(probe_process->segment->started, probe_now());
        comm = add(handle, (struct nccl_comm){.id = hash_combine(own, handle), .made_by = "nccl"});
    }
    if (comm && !comm->size && ask("ncclCommUserRank", handle, &comm->rank) &&
        ask("ncclCommCount", handle, &comm->size))
        publish(comm);
    return comm && comm->size > 0 ? comm : NULL;
}

void nccl_before(struct call *call, word comm)
{
    const struct nccl_comm *known = find(comm);
    if (known)
        call->comm_record = known->record;
}

void nccl_created(struct call *call, word made, word size, word rank, const void *id)
{
    struct nccl_comm value = {.id = hash_bytes(id, sizeof(struct nccl_id)),
                              .made_by = functions[call->function].name,
                              .rank = (int)rank,
                              .size = (int)size};
    struct nccl_comm *comm = add(*(const word *)made, value);
    if (comm)
        publish(comm);
}

void nccl_split(struct call *call, word parent, word colour, word made)
{
    struct nccl_comm *from = find(parent);
    if (!from)
        return;
    uint64_t id = hash_combine(hash_combine(from->id, from->children++), (uint32_t)colour);
    add(*(const word *)made, (struct nccl_comm){.id = id,
                                                .parent = from->id,
                                                .made_by = functions[call->function].name});
}

void nccl_freeing(word comm)
{
    lock_acquire(&lock);
    map_take(&comms, comm, 0);
    lock_release(&lock);
}

static uint64_t bytes_of(word elements, word type)
{
    static bool said;
    uint64_t each = nccl_type_bytes((int)type);
    if (!each)
        segment_gap(&said, "some NCCL bytes", "their data type is unknown to Sonde");
    return elements * each;
}

/* In blocks of the call's count, by the same rule as MPI's payloads. */
static void count_blocks(const struct nccl_comm *comm, enum nccl_shape shape, bool is_root,
                         uint64_t *sent, uint64_t *received)
{
    uint64_t all = (uint64_t)comm->size;
    const uint64_t blocks[][2] = {
        [NCCL_ALLREDUCE] = {1, 1},
        [NCCL_BROADCAST] = {is_root, !is_root},
        [NCCL_REDUCE] = {1, is_root},
        [NCCL_ALLGATHER] = {1, all},
        [NCCL_REDUCE_SCATTER] = {all, 1},
        [NCCL_ALLTOALL] = {all, all},
        [NCCL_GATHER] = {1, is_root ? all : 0},
        [NCCL_SCATTER] = {is_root ? all : 0, 1},
    };
    *sent = blocks[shape][0];
    *received = blocks[shape][1];
}

void nccl_collective(struct call *call, word comm, enum nccl_shape shape, word elements, word type,
                     int root)
{
    const struct nccl_comm *known = in_use(comm);
    if (!known)
        return;
    struct pending collective = {
        .comm_record = known->record, .peer = root, .function = (uint16_t)call->function};
    count_blocks(known, shape, root == known->rank, &collective.sent, &collective.received);
    collective.sent *= bytes_of(elements, type);
    collective.received *= bytes_of(elements, type);
    collective_started(call, &collective, call_ticks(call));
}

/* Kept among the thread's MPI peers, under keys that none of those has. */
static struct live_nccl_peer *peer_record(struct call *call, uint64_t comm, int32_t rank)
{
    uint64_t key = 1ULL << 63 | (uint64_t)rank << 32 | call->region;
    struct live_nccl_peer *peer = map_find(&call->caller->peers, comm, key);
    if (peer || !(peer = segment_add(sizeof *peer)))
        return peer;
    peer->comm = comm;
    peer->peer = rank;
    peer->region = call->region;
    segment_publish(&peer->record, LIVE_NCCL_PEER);
    map_put(&call->caller->peers, comm, key, peer);
    return peer;
}

void nccl_message(struct call *call, word comm, bool sending, word elements, word type, word peer)
{
    uint64_t bytes = bytes_of(elements, type);
    (sending ? site_sent : site_received)(call->site->live, bytes);
    const struct nccl_comm *known = in_use(comm);
    struct live_nccl_peer *live = known ? peer_record(call, known->id, (int)peer) : NULL;
    if (!live) {
        static bool said;
        segment_gap(&said, "some NCCL peers", "no room for their counters: raise --live-bytes");
    } else if (sending) {
        live->bytes_sent += bytes;
        live->messages_sent++;
    } else {
        live->bytes_received += bytes;
        live->messages_received++;
    }
}
