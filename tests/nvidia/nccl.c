/* A stand-in for libnccl.so.2 that moves no data. A split reverses the order of the ranks. */
#include "probe/gpu/nccl_api.h"

#include <stddef.h>
#include <stdlib.h>

struct comm {
    int rank, size;
};

/* Fails unless the id arrives whole, and with it the argument after it. */
int ncclCommInitRank(struct comm **made, int size, struct nccl_id id, int rank)
{
    *made = malloc(sizeof **made);
    **made = (struct comm){rank, size};
    return id.bytes[0] == 'a' && id.bytes[127] == 'z' && rank < size ? 0 : 4;
}

int ncclCommSplit(struct comm *comm, int colour, int key, struct comm **made, void *config)
{
    (void)colour, (void)key, (void)config;
    *made = malloc(sizeof **made);
    **made = (struct comm){(comm->size - 1 - comm->rank) / 2, comm->size / 2};
    return 0;
}

int ncclCommUserRank(const struct comm *comm, int *rank)
{
    *rank = comm->rank;
    return 0;
}

int ncclCommCount(const struct comm *comm, int *size)
{
    *size = comm->size;
    return 0;
}

int ncclCommDestroy(struct comm *comm)
{
    free(comm);
    return 0;
}

static int accept_call(void)
{
    return 0;
}

int ncclAllReduce(void) __attribute__((alias("accept_call")));
int ncclAllGather(void) __attribute__((alias("accept_call")));
int ncclBroadcast(void) __attribute__((alias("accept_call")));
int ncclSend(void) __attribute__((alias("accept_call")));
int ncclRecv(void) __attribute__((alias("accept_call")));
