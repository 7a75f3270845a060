/* Passes ten messages round a ring. ring.cpp, ring.F90 and ring.py make the same calls. */
#include <mpi.h>
#include <stdio.h>

enum {
    LAPS = 10,
    WORDS = 3
};

void pass_round(int rank, int ranks);

void pass_round(int rank, int ranks)
{
    int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;

    for (int lap = 0; lap < LAPS; lap++) {
        int out[WORDS] = {rank, lap, 0}, in[WORDS];
        MPI_Request requests[2];
        MPI_Irecv(in, WORDS, MPI_INT, previous, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(out, WORDS, MPI_INT, next, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        if (in[0] != previous || in[1] != lap)
            MPI_Abort(MPI_COMM_WORLD, 99);
    }
}

#ifndef WITHOUT_MAIN
int main(int argc, char **argv)
{
    int rank, ranks;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    pass_round(rank, ranks);

    int total = rank + 1;
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    printf("total %d\n", total);
    MPI_Finalize();
    return 0;
}
#endif
