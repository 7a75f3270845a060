/* Spawns two more of itself, and sends the first of them one message. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, value = 0;
    MPI_Comm parent, other;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_get_parent(&parent);
    if (parent == MPI_COMM_NULL) {
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other,
                       MPI_ERRCODES_IGNORE);
        value = 42;
        if (rank == 0)
            MPI_Send(&value, 1, MPI_INT, 0, 0, other);
    } else {
        other = parent;
        if (rank == 0) {
            MPI_Recv(&value, 1, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
            printf("the child got %d\n", value);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Comm_free(&other); /* disconnecting across hosts can crash the launcher of Open MPI 5 */
    MPI_Finalize();
    return 0;
}
