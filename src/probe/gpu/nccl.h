/* NCCL's calls: the classes of the wrapper table.
 *
 * They are counted as MPI's are. Their time is the host's, which only queues the work; the time on
 * the GPU is that of NCCL's kernels. */
#ifndef SONDE_PROBE_GPU_NCCL_H
#define SONDE_PROBE_GPU_NCCL_H

#include "probe/gpu/nccl_api.h"
#include "probe/mpi/call.h"

enum nccl_shape {
    NCCL_ALLREDUCE,
    NCCL_BROADCAST,
    NCCL_REDUCE,
    NCCL_ALLGATHER,
    NCCL_REDUCE_SCATTER,
    NCCL_ALLTOALL,
    NCCL_GATHER,
    NCCL_SCATTER,
};

PROBE_INLINE bool nccl_accepted(int result)
{
    return result == NCCL_RESULT_SUCCESS || result == NCCL_RESULT_IN_PROGRESS;
}

void nccl_before(struct call *call, word comm);
void nccl_collective(struct call *call, word comm, enum nccl_shape shape, word elements, word type,
                     int root);
void nccl_message(struct call *call, word comm, bool sending, word elements, word type, word peer);

/* `id` points at the id that all members were given. */
void nccl_created(struct call *call, word made, word size, word rank, const void *id);
void nccl_split(struct call *call, word parent, word colour, word made);
void nccl_freeing(word comm);

#endif
