/* Point-to-point calls that are not on the common path. */
#include "probe/mpi/point.h"

#include "probe/mpi/request.h"

void partitioned_receive_prepared(struct call *call, int64_t count, word type)
{
    if (call->source == PEER_NONE || call->source == PEER_ANY)
        return;
    call->pending.kind = PENDING_PARTITIONED_RECEIVE;
    call->pending.peer = call->source;
    call->pending.received = datatype_bytes(call, count, type);
}

/* MPICH leaves the status of such a request unset, so the size that was posted has to do. */
void exchange_started(struct call *call, int64_t count, word type)
{
    if (library.abi.name == ABI_OPEN_MPI) {
        receive_prepared(call);
        return;
    }
    static bool said;
    segment_gap(&said, "MPI_Isendrecv arrivals",
                "this MPI does not say what arrived: the size posted is counted as received, and "
                "nothing for MPI_ANY_SOURCE");
    call->pending = (struct pending){.peer = PEER_NONE};
    partitioned_receive_prepared(call, count, type);
}

/* A blocking probe's time is a wait for the sender, like a receive's. */
void probe_after(struct call *call, word flag, word message)
{
    if ((flag && !*(const int *)flag) || call->source == PEER_NONE)
        return;
    int32_t source =
        comm_world_rank(call->comm, status_field(call->statuses, library.abi.source_offset));
    if (source == PEER_NONE || source == PEER_ANY)
        return;
    if (!flag)
        peer_find(call, source, PEER_POINT_TO_POINT)->receive_ticks += call_ticks(call);
    if (message) {
        call->pending.peer = source;
        request_made(call, message);
    }
}

void matched_receive_before(struct call *call, word message)
{
    struct pending matched;
    call->source = request_take(message, &matched) ? matched.peer : PEER_NONE;
    call_waits_for(call, call->source, false);
}
