/* Traffic that looks like a grid on a few ranks. Each rank sends to all the others, and most to the
 * next, as in HPCC; or, with an argument, to its partners in a butterfly. */
#include <mpi.h>

static void trade(int bytes, int to, int from)
{
    static char out[3000], in[3000];
    MPI_Sendrecv(out, bytes, MPI_BYTE, to, 0, in, sizeof in, MPI_BYTE, from, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int shift = 1; argc == 1 && shift < ranks; shift++)
        trade(3000 - 800 * (shift - 1), (rank + shift) % ranks, (rank + ranks - shift) % ranks);
    for (int bit = 1; argc > 1 && bit < ranks; bit *= 2)
        trade(1000, rank ^ bit, rank ^ bit);
    return MPI_Finalize();
}
