/* Traffic with each other rank. */
#include "probe/mpi/peer.h"

/* A region's reference is a multiple of LIVE_ALIGN, so one word holds it and the kind of traffic.
 */
static struct live_peer *publish(struct caller *caller, struct live_peer *peer, int32_t rank,
                                 enum peer_traffic traffic, uint32_t region)
{
    peer->peer = rank;
    peer->traffic = traffic;
    peer->region_line = region / LIVE_ALIGN;
    segment_publish(&peer->record, LIVE_PEER);
    map_put(&caller->peers, (uint32_t)rank, region + traffic, peer);
    return peer;
}

struct live_peer *peer_look_up(struct caller *caller, int32_t rank, enum peer_traffic traffic,
                               uint32_t region)
{
    struct live_peer *peer = map_find(&caller->peers, (uint32_t)rank, region + traffic);
    if (peer)
        return peer;
    peer = segment_add(sizeof *peer);
    if (peer)
        return publish(caller, peer, rank, traffic, region);

    static bool said;
    static struct live_peer nowhere;
    segment_gap(&said, "some peers", "folded together for lack of room: raise --live-bytes");
    peer = map_find(&caller->peers, (uint32_t)PEER_FOLDED, traffic);
    if (peer)
        return peer;
    peer = segment_add_essential(sizeof *peer);
    return peer ? publish(caller, peer, PEER_FOLDED, traffic, 0) : &nowhere;
}
