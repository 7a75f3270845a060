/* The bytes that a rank contributes to a collective and gets from it, whatever the algorithm: its
 * buffer for a reduction or a gather, the root's buffer once for a broadcast, and all its blocks
 * for a scatter or an all-to-all. Each function sets the call's `sent` and `received`, and its
 * root. */
#ifndef SONDE_PROBE_MPI_PAYLOAD_H
#define SONDE_PROBE_MPI_PAYLOAD_H

#include "probe/mpi/comm.h"
#include "probe/mpi/datatype.h"

/* One side's blocks: all alike, or with a count each, or with a count and a type each. */
struct blocks {
    enum {
        BLOCKS_ALIKE,
        BLOCKS_COUNTED,
        BLOCKS_TYPED
    } form;
    bool large;  /* the array holds MPI_Count, not int */
    word counts; /* the count itself, or the array */
    word types;  /* likewise */
};

PROBE_INLINE struct blocks blocks_alike(int64_t count, word type)
{
    return (struct blocks){BLOCKS_ALIKE, true, (word)count, type};
}

PROBE_INLINE struct blocks blocks_counted(word counts, word type, bool large)
{
    return (struct blocks){BLOCKS_COUNTED, large, counts, type};
}

PROBE_INLINE struct blocks blocks_typed(word counts, word types, bool large)
{
    return (struct blocks){BLOCKS_TYPED, large, counts, types};
}

PROBE_INLINE void payload_allreduce(struct call *call, int64_t count, word type)
{
    call->sent = call->received = datatype_bytes(call, count, type);
}

void payload_exscan(struct call *call, int64_t count, word type);
void payload_bcast(struct call *call, int64_t count, word type, int root);
void payload_reduce(struct call *call, int64_t count, word type, int root);
void payload_gather(struct call *call, word sendbuf, struct blocks out, struct blocks in, int root);
void payload_scatter(struct call *call, word recvbuf, struct blocks out, struct blocks in,
                     int root);
void payload_allgather(struct call *call, word sendbuf, struct blocks out, struct blocks in);
void payload_alltoall(struct call *call, word sendbuf, struct blocks out, struct blocks in);
void payload_reduce_scatter(struct call *call, struct blocks in);

/* These also count each block for its neighbour, unless the collective is only being prepared. */
void payload_neighbour_allgather(struct call *call, struct blocks out, struct blocks in,
                                 bool prepared);
void payload_neighbour_alltoall(struct call *call, struct blocks out, struct blocks in,
                                bool prepared);

#endif
