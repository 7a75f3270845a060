/* The MPI library that this process has loaded: its ABI, and the calls that the probe makes itself.
 * None of those sends a message, the barrier of `--sync barrier` aside. */
#ifndef SONDE_PROBE_MPI_LIBRARY_H
#define SONDE_PROBE_MPI_LIBRARY_H

#include "probe/core/lock.h"
#include "probe/mpi/abi.h"

#include <string.h>

/* Any argument. Above an int or an MPICH handle, the upper half may be garbage. */
typedef uintptr_t word;

/* A handle that the library writes: zeroed first, it is right whatever the handle's size. */
typedef word handle_out;

struct library {
    struct abi abi;
    word handle_mask;
    bool concurrent; /* threads may call MPI at the same time */

    int (*Barrier)(word comm);
    int (*Cart_get)(word comm, int room, int *extents, int *periodic, int *coordinates);
    int (*Cart_shift)(word comm, int dimension, int step, int *source, int *destination);
    int (*Cartdim_get)(word comm, int *dimensions);
    int (*Comm_group)(word comm, handle_out *group);
    int (*Comm_rank)(word comm, int *rank);
    int (*Comm_remote_group)(word comm, handle_out *group);
    int (*Comm_remote_size)(word comm, int *size);
    int (*Comm_size)(word comm, int *size);
    int (*Comm_test_inter)(word comm, int *inter);
    int (*Dist_graph_neighbors)(word comm, int in, int *sources, int *source_weights, int out,
                                int *destinations, int *destination_weights);
    int (*Dist_graph_neighbors_count)(word comm, int *in, int *out, int *weighted);
    int (*Get_elements_x)(const void *status, word type, int64_t *count);
    int (*Get_library_version)(char *text, int *length);
    int (*Graph_neighbors)(word comm, int rank, int room, int *neighbours);
    int (*Graph_neighbors_count)(word comm, int rank, int *count);
    int (*Group_free)(handle_out *group);
    int (*Group_rank)(word group, int *rank);
    int (*Group_size)(word group, int *size);
    int (*Group_translate_ranks)(word from, int count, const int *ranks, word to, int *translated);
    int (*Query_thread)(int *level);
    int (*Test_cancelled)(const void *status, int *cancelled);
    int (*Topo_test)(word comm, int *topology);
    int (*Type_size_x)(word type, int64_t *size);
};

extern PROBE_LOCAL struct library library;

/* Whether the library is one that the probe can read. The first call finds out. */
bool library_known(void);

PROBE_INLINE word library_handle(word argument)
{
    return argument & library.handle_mask;
}

PROBE_INLINE word library_handle_at(word array, size_t index)
{
    if (library.abi.handle_bytes == 4)
        return ((const uint32_t *)array)[index];
    return ((const word *)array)[index];
}

PROBE_INLINE int status_field(const void *status, uint32_t offset)
{
    return *(const int *)((const char *)status + offset);
}

int64_t status_bytes_by_call(const void *status);

/* The bytes that a file read gave. MPI-IO sets only the count, so the rest may be garbage. */
int64_t status_file_bytes(const void *status);

/* The bytes that arrived, or -1 if the operation was cancelled. */
PROBE_INLINE int64_t status_bytes(const void *status)
{
    if (library.abi.name == ABI_OPEN_MPI) {
        int64_t bytes; /* Fortran's may be misaligned */
        memcpy(&bytes, (const char *)status + offsetof(struct open_mpi_status, bytes),
               sizeof bytes);
        return UNLIKELY(status_field(status, offsetof(struct open_mpi_status, cancelled))) ? -1
                                                                                           : bytes;
    }
    if (library.abi.name == ABI_MPICH) {
        const struct mpich_status *fields = status;
        uint64_t high = fields->bytes_high_and_cancelled;
        return high & 1 ? -1 : (int64_t)(high >> 1 << 32 | fields->bytes_low);
    }
    return status_bytes_by_call(status);
}

#endif
