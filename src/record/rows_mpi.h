/* The tables of MPI calls, under the conventions of record/rows.h. */
#ifndef SONDE_RECORD_ROWS_MPI_H
#define SONDE_RECORD_ROWS_MPI_H

#include "record/mpi_terms.h"
#include "record/table.h"

/* One function called from one place. Shared by the stream's processes. */
struct site_row {
    uint32_t site;
    const char *call;
    uint32_t family; /* enum call_family */
    uint32_t symbol; /* 0: unknown, or folded */
};

/* Completed calls. A request's bytes are counted at the call that starts it: MPI_Irecv, MPI_Start.
 */
struct call_row {
    uint32_t process, thread, site, region;
    uint64_t count, ns, bytes_sent, bytes_received;
    uint64_t barrier_ns; /* the part of `ns` in an inserted barrier */
};

/* Messages or calls whose payload falls in one size_bucket(). */
struct size_row {
    uint32_t process, site, region, bucket;
    uint64_t count;
};

struct peer_row {
    uint32_t process, region;
    uint32_t traffic; /* enum peer_traffic */
    int32_t peer;
    uint64_t messages_sent, bytes_sent, send_ns;
    uint64_t messages_received, bytes_received, receive_ns;
};

/* A process's membership of a communicator. Written again if the name changes. */
struct comm_row {
    uint32_t process;
    uint64_t comm, parent; /* the same in every stream of a world */
    int32_t rank, size, remote_size;
    const char *extents; /* of a Cartesian topology, as in "4x4x6"; else "" */
    uint32_t periodic;   /* a bit a dimension */
    const char *made_by, *name;
};

struct collective_row {
    uint32_t process, region;
    uint64_t comm; /* 0: folded */
    const char *call;
    int32_t root;
    uint64_t count, ns, bytes_sent, bytes_received;
};

/* One blocking collective as one process saw it. `comm` and `sequence` name it across ranks. */
struct instance_row {
    uint32_t process, site, region;
    uint64_t comm;
    uint32_t sequence;
    uint32_t level;
    int32_t root;
    int64_t began;
    uint64_t ns;
};

/* What a thread is doing at the frame's time, or was doing when its process ended. Written each
 * interval for every thread that has called MPI. */
struct activity_row {
    uint32_t process, thread;
    uint32_t site;   /* of the call in progress, or else of the last one */
    uint32_t inside; /* 1 while that call is in progress */
    uint64_t ns;     /* in it so far: a level, and not yet part of any call_row */
    uint64_t comm;
    uint32_t peer_count;
    const char *sources, *destinations; /* the first few peers, as in "3,5"; PEER_ANY is "-2" */
};

extern const struct table_kind site_table, call_table, size_table, peer_table, comm_table,
    collective_table, instance_table, activity_table;

#endif
