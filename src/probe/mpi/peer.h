/* Traffic with each other rank. */
#ifndef SONDE_PROBE_MPI_PEER_H
#define SONDE_PROBE_MPI_PEER_H

#include "probe/mpi/call.h"

/* Never NULL: with no room, traffic is folded into one record. */
struct live_peer *peer_add(struct caller *caller, int32_t rank, enum peer_traffic traffic,
                           uint32_t region);

PROBE_INLINE struct live_peer *peer_find(struct call *call, int32_t rank, enum peer_traffic traffic)
{
    struct live_peer *peer = map_find(&call->caller->peers, (uint32_t)rank, call->region + traffic);
    return LIKELY(peer) ? peer : peer_add(call->caller, rank, traffic, call->region);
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
