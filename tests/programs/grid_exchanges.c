/* Twelve ranks as an open 3x2x2 grid. Halos go by neighbourhood collectives, a shift by puts and
 * gets, and each plane across the first axis has an allgather. */
#include <mpi.h>

int main(int argc, char **argv)
{
    static char out[30000], in[30000];
    int rank;
    MPI_Comm grid, plane;
    MPI_Win window;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Cart_create(MPI_COMM_WORLD, 3, (int[]){3, 2, 2}, (int[]){0, 0, 0}, 0, &grid);
    MPI_Cart_sub(grid, (int[]){0, 1, 1}, &plane);

    MPI_Neighbor_alltoall(out, 4000, MPI_BYTE, in, 4000, MPI_BYTE, grid);
    MPI_Neighbor_allgather(out, 1000, MPI_BYTE, in, 1000, MPI_BYTE, grid);
    MPI_Allgather(out, 100, MPI_BYTE, in, 100, MPI_BYTE, plane);

    MPI_Win_create(in, sizeof in, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 700, MPI_BYTE, (rank + 5) % 12, 0, 700, MPI_BYTE, window);
    MPI_Get(out + 1000, 200, MPI_BYTE, (rank + 7) % 12, 1000, 200, MPI_BYTE, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    MPI_Finalize();
    return 0;
}
