/* Counting collectives by communicator, function and root. */
#include "probe/mpi/collective.h"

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

struct live_collective *collective_record(struct caller *caller, uint32_t region, uint32_t comm,
                                          int32_t root, uint32_t function)
{
    struct collective_key key = {comm, region, root, function};
    struct live_collective *live = find(caller, key, false);
    if (live)
        return live;
    static bool said;
    segment_gap(&said, "some collectives", "their communicators and roots are folded: too many");
    key = (struct collective_key){0, 0, root == PEER_NONE ? PEER_NONE : PEER_FOLDED, function};
    return find(caller, key, true);
}

void collective_done(struct call *call)
{
    collective_done_inline(call);
}

void collective_counted(struct call *call)
{
    collective_add_call(call);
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
    struct live_collective *live = collective_record(
        call->caller, call->region, pending->comm_record, pending->peer, pending->function);
    collective_add(call, live, pending->sent, pending->received, ticks);
}
