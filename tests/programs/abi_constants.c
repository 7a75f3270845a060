/* Compares one row of the probe's ABI table, named by ROW, with the real mpi.h. */
#include "probe/mpi/abi.h"

#include <mpi.h>
#include <stddef.h>
#include <stdio.h>

#ifndef ROW
#define ROW ABI_OPEN_MPI
#endif

static int differences;

static void compare(const char *name, intptr_t table, intptr_t real)
{
    if (table != real) {
        printf("%s is %ld, not %ld\n", name, (long)real, (long)table);
        differences++;
    }
}

#define CHECK(table, real) compare(#real, (intptr_t)(table), (intptr_t)(real))

static void check_private_status(const struct abi *abi)
{
    const MPI_Count bytes = (5LL << 32) + 7;
    union {
        MPI_Status real;
        struct open_mpi_status open_mpi;
        struct mpich_status mpich;
    } status = {0};
    MPI_Status_set_elements_x(&status.real, MPI_BYTE, bytes);
    MPI_Status_set_cancelled(&status.real, 1);
    if (abi->name == ABI_OPEN_MPI) {
        CHECK(status.open_mpi.bytes, bytes);
        CHECK(status.open_mpi.cancelled, 1);
    } else if (abi->name == ABI_MPICH) {
        CHECK(status.mpich.bytes_low, 7);
        CHECK(status.mpich.bytes_high_and_cancelled, 5 << 1 | 1);
    }
}

int main(int argc, char **argv)
{
    const struct abi *abi = &abi_table[ROW];
    MPI_Init(&argc, &argv);
    CHECK(abi->name, ROW);
    CHECK(abi->handle_bytes, sizeof(MPI_Request));
    CHECK(abi->handle_bytes, sizeof(MPI_Win));
    CHECK(abi->status_bytes, sizeof(MPI_Status));
    CHECK(abi->source_offset, offsetof(MPI_Status, MPI_SOURCE));
    CHECK(abi->any_source, MPI_ANY_SOURCE);
    CHECK(abi->proc_null, MPI_PROC_NULL);
    CHECK(abi->root, MPI_ROOT);
    CHECK(abi->cartesian, MPI_CART);
    CHECK(abi->graph, MPI_GRAPH);
    CHECK(abi->distributed_graph, MPI_DIST_GRAPH);
    CHECK(abi->thread_funneled, MPI_THREAD_FUNNELED);
    CHECK(abi->thread_serialized, MPI_THREAD_SERIALIZED);
    CHECK(abi->thread_multiple, MPI_THREAD_MULTIPLE);
    CHECK(abi->err_no_memory, MPI_ERR_NO_MEM);
    CHECK(abi->err_unsupported, MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK(abi->in_place, MPI_IN_PLACE);
    CHECK(abi->status_ignore, MPI_STATUS_IGNORE);
    CHECK(abi->status_ignore, MPI_STATUSES_IGNORE);
    CHECK(ABI_UNDEFINED, MPI_UNDEFINED);
    CHECK(ABI_ERR_COUNT, MPI_ERR_COUNT);
    if (abi->name != ABI_OPEN_MPI) {
        CHECK(abi->comm_world, MPI_COMM_WORLD);
        CHECK(abi->comm_self, MPI_COMM_SELF);
        CHECK(abi->comm_null, MPI_COMM_NULL);
        CHECK(abi->request_null, MPI_REQUEST_NULL);
        CHECK(abi->byte, MPI_BYTE);
        CHECK(abi->no_op, MPI_NO_OP);
    }
    check_private_status(abi);
    printf("%d differences\n", differences);
    MPI_Finalize();
    return 0;
}
