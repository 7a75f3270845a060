/* Traffic with each other rank. */
#ifndef SONDE_PROBE_MPI_PEER_H
#define SONDE_PROBE_MPI_PEER_H

#include "probe/mpi/call.h"

struct live_peer *peer_look_up(struct caller *caller, int32_t rank, enum peer_traffic traffic,
                               uint32_t region);

/* Never NULL: with no room, traffic is folded into one record. */
PROBE_INLINE struct live_peer *peer_find(struct call *call, int32_t rank, enum peer_traffic traffic)
{
    uint64_t key = (uint64_t)(call->region + traffic + 1) << 32 | (uint32_t)rank;
    struct peer_note *note =
        &call->caller->recent_peers[recent_place((uint32_t)rank + call->region, RECENT_PEER_BITS)];
    if (UNLIKELY(note->key != key)) {
        note->live = peer_look_up(call->caller, rank, traffic, call->region);
        note->key = key;
    }
    return note->live;
}

PROBE_INLINE void peer_sent(struct live_peer *peer, uint64_t bytes, uint64_t ticks)
{
    peer->bytes_sent += bytes;
    peer->send_ticks += ticks;
    peer->messages_sent++;
}

PROBE_INLINE void peer_received(struct live_peer *peer, uint64_t bytes, uint64_t ticks)
{
    peer->bytes_received += bytes;
    peer->receive_ticks += ticks;
    peer->messages_received++;
}

#endif
