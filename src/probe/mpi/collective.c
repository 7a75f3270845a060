/* Counting collectives by communicator, function and root. */
#include "probe/mpi/collective.h"

#include "probe/mpi/instance.h"

enum {
    MAX_COLLECTIVE_RECORDS = 65536 /* a thread */
};

struct collective_key {
    uint32_t comm, region;
    int32_t root;
    uint32_t function;
};

static struct live_collective *find(struct caller *caller, struct collective_key key, bool folded)
{
    uint64_t first = (uint64_t)key.comm << 32 | (uint32_t)key.root;
    uint64_t second = (uint64_t)key.region << 32 | key.function;
    struct live_collective *live = map_find(&caller->collectives, first, second);
    if (live || (!folded && caller->collectives.count >= MAX_COLLECTIVE_RECORDS))
        return live;
    live = folded ? segment_add_essential(sizeof *live) : segment_add(sizeof *live);
    if (!live)
        return NULL;
    live->comm = key.comm;
    live->root = key.root;
    live->region = key.region;
    segment_copy_text(live->call, sizeof live->call, functions[key.function].name);
    segment_publish(&live->record, LIVE_COLLECTIVE);
    map_put(&caller->collectives, first, second, live);
    return live;
}

static struct live_collective *record_for(struct call *call, uint32_t comm, int32_t root,
                                          uint32_t function)
{
    struct collective_key key = {comm, call->region, root, function};
    struct live_collective *live = find(call->caller, key, false);
    if (live)
        return live;
    static bool said;
    segment_gap(&said, "some collectives", "their communicators and roots are folded: too many");
    key = (struct collective_key){0, 0, root == PEER_NONE ? PEER_NONE : PEER_FOLDED, function};
    return find(call->caller, key, true);
}

/* The histogram has a call's bytes sent, or those received where it sends none. */
PROBE_INLINE void count(struct call *call, struct live_collective *live, uint64_t sent,
                        uint64_t received, uint64_t ticks)
{
    struct live_site *site = call->site->live;
    site->bytes_sent += sent;
    site->bytes_received += received;
    site->sizes[size_bucket(sent ? sent : received)]++;
    if (UNLIKELY(!live))
        return;
    live->bytes_sent += sent;
    live->bytes_received += received;
    live->ticks += ticks;
    live->count++;
}

PROBE_INLINE struct live_collective *count_call(struct call *call)
{
    struct site *site = call->site;
    int32_t root = call->pending.peer;
    struct live_collective *live = site->collective;
    if (UNLIKELY(!live || live->comm != call->comm->record || live->root != root ||
                 live->region != call->region))
        live = site->collective = record_for(call, call->comm->record, root, call->function);
    count(call, live, call->sent, call->received, call_ticks(call));
    return live;
}

void collective_done(struct call *call)
{
    struct comm *comm = call->comm;
    const struct live_collective *live = count_call(call);
    uint32_t sequence = comm->collectives++;
    uint32_t mode = call->thread->segment->sync_mode;
    if (LIKELY(mode == LIVE_SYNC_CLOCK && comm->agreed && !comm->inter && live && live->comm))
        instance_offer(call, live, sequence);
    else if (mode == LIVE_SYNC_BARRIER && call->function == FUNCTION_Barrier)
        call->site->live->barrier_ticks += call_ticks(call);
}

void collective_counted(struct call *call)
{
    count_call(call);
    call->pending.kind = PENDING_COLLECTIVE;
}

void collective_prepared(struct call *call)
{
    call->pending.kind = PENDING_COLLECTIVE;
    call->pending.function = (uint16_t)call->function;
    call->pending.sent = call->sent;
    call->pending.received = call->received;
}

void collective_started(struct call *call, const struct pending *pending, uint64_t ticks)
{
    count(call, record_for(call, pending->comm_record, pending->peer, pending->function),
          pending->sent, pending->received, ticks);
}

void collective_barrier(struct call *call, word comm)
{
    if (call->function == FUNCTION_Barrier || library_handle(comm) == library.abi.comm_null)
        return;
    library.Barrier(comm);
    call->ended = probe_now();
    call->site->live->barrier_ticks += call_ticks(call);
}
