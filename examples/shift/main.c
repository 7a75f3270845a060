/* A steady load for a network: each rank sends to the rank DISTANCE further on, at a set pace. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    STEPS_A_SECOND = 20,
    MOST_MEGABYTES = 10000,
};

static void sleep_until(double time)
{
    double left = time - MPI_Wtime();
    if (left > 0)
        nanosleep(&(struct timespec){.tv_nsec = (long)(left * 1e9)}, NULL);
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    long distance = argc == 4 ? strtol(argv[1], NULL, 10) : 0;
    double megabytes = argc == 4 ? strtod(argv[2], NULL) : 0;
    double seconds = argc == 4 ? strtod(argv[3], NULL) : 0;
    if (distance < 1 || distance >= ranks || !(megabytes > 0 && megabytes <= MOST_MEGABYTES)) {
        if (rank == 0)
            fprintf(stderr, "usage: shift DISTANCE MEGABYTES_A_SECOND SECONDS\n");
        MPI_Finalize();
        return 2;
    }

    int bytes = (int)(megabytes * 1e6 / STEPS_A_SECOND);
    int to = (int)((rank + distance) % ranks), from = (int)((rank + ranks - distance) % ranks);
    char *blocks = calloc(2, (size_t)bytes + 1);
    if (!blocks)
        MPI_Abort(MPI_COMM_WORLD, 1);
    for (long step = 0; (double)step < seconds * STEPS_A_SECOND; step++) {
        double began = MPI_Wtime();
        MPI_Sendrecv(blocks, bytes, MPI_BYTE, to, 0, blocks + bytes, bytes, MPI_BYTE, from, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        sleep_until(began + 1.0 / STEPS_A_SECOND);
    }
    free(blocks);
    MPI_Finalize();
    return 0;
}
