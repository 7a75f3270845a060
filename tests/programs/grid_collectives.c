/* Six ranks as a 2x3 grid, with collectives of known sizes on its rows, its columns and all. */
#include <mpi.h>

int main(int argc, char **argv)
{
    static char out[6000], in[6000];
    int rank;
    MPI_Comm row, column;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank / 3, rank, &row);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 3, rank, &column);

    MPI_Alltoall(out, 1000, MPI_BYTE, in, 1000, MPI_BYTE, row);
    MPI_Bcast(out, 500, MPI_BYTE, 0, column);
    MPI_Bcast(out, 200, MPI_BYTE, 4, MPI_COMM_WORLD);
    MPI_Scatter(out, 30, MPI_BYTE, in, 30, MPI_BYTE, 4, MPI_COMM_WORLD);
    MPI_Gather(out, 16, MPI_BYTE, in, 16, MPI_BYTE, 1, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
