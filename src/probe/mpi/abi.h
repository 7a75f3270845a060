/* How the three MPI ABIs differ. The probe includes no mpi.h: it passes every argument on as a
 * machine word, and decodes only what it measures. */
#ifndef SONDE_PROBE_MPI_ABI_H
#define SONDE_PROBE_MPI_ABI_H

#include <stdint.h>

enum abi_name {
    ABI_MPICH,
    ABI_OPEN_MPI,
    ABI_STANDARD,
    ABI_COUNT,
};

enum {
    ABI_UNDEFINED = -32766,
    ABI_ERR_COUNT = 2,
    ABI_LARGEST_STATUS = 32,
};

struct abi {
    enum abi_name name;
    uint32_t handle_bytes; /* of every handle but MPI_File, which is always a pointer */
    uint32_t status_bytes, source_offset;
    int any_source, proc_null, root;
    int cartesian, graph, distributed_graph;
    int thread_funneled, thread_serialized, thread_multiple;
    int err_no_memory, err_unsupported;
    uintptr_t in_place, status_ignore;

    /* In Open MPI these are the addresses of its globals, found at run time. */
    uintptr_t comm_world, comm_self, comm_null, request_null, byte, no_op;
};

extern const struct abi abi_table[ABI_COUNT];

/* The private part of a status, which is read directly to save a call. */
struct open_mpi_status {
    int source, tag, error, cancelled;
    uint64_t bytes;
};

struct mpich_status {
    uint32_t bytes_low, bytes_high_and_cancelled;
    int source, tag, error;
};

#endif
