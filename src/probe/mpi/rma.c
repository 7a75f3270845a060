/* One-sided communication, counted at the origin for each target. */
#include "probe/mpi/rma.h"

#include "probe/mpi/comm.h"
#include "probe/mpi/datatype.h"
#include "probe/mpi/peer.h"

void window_before(struct call *call, word window)
{
    comm_before_any(call, window, HANDLE_WINDOW);
}

void target_before(struct call *call, word window, int target)
{
    window_before(call, window);
    if (call->comm)
        call->destination = comm_world_rank(call->comm, target);
    else /* a window whose creation was not seen */
        call->destination = target >= 0 ? PEER_FOLDED : PEER_NONE;
    if (call->destination >= 0)
        call_waits_for(call, call->destination, true);
}

int64_t rma_origin_count(int64_t count, word op)
{
    return library_handle(op) == library.abi.no_op ? -1 : count;
}

void rma_after(struct call *call, int64_t put_count, word put_type, int64_t got_count,
               word got_type)
{
    if (call->destination == PEER_NONE)
        return;
    struct live_peer *peer = peer_find(call, call->destination, PEER_RMA);
    struct live_site *site = call->site->live;
    uint64_t put = datatype_bytes(call, put_count, put_type);
    uint64_t got = datatype_bytes(call, got_count, got_type);
    if (put_count >= 0)
        peer_sent(peer, put, call_ticks(call));
    if (got_count >= 0)
        peer_received(peer, got, put_count >= 0 ? 0 : call_ticks(call));
    site->bytes_sent += put;
    site->bytes_received += got;
    site->sizes[size_bucket(put > got ? put : got)]++;
}
