/* A little of all that a run can hold, with round figures. It made tests/data/runs. */
#include "sonde.h"

#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    FACE_BYTES = 1000
};

static void compute(int milliseconds)
{
    clock_t until = clock() + (clock_t)milliseconds * (CLOCKS_PER_SEC / 1000);
    while (clock() < until)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

/* Arguments: the iterations, and the milliseconds that rank 0 computes in each. */
int main(int argc, char **argv)
{
    int rank, ranks;
    static char sent[FACE_BYTES], received[FACE_BYTES];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    char path[32];
    snprintf(path, sizeof path, "out.%d", rank);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
        sonde_region_begin("solve");
        compute((int)strtol(argv[2], NULL, 10) * (rank + 1));
        MPI_Sendrecv(sent, FACE_BYTES, MPI_BYTE, (rank + 1) % ranks, 0, received, FACE_BYTES,
                     MPI_BYTE, (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        sonde_region_end("solve");
        if (write(fd, received, FACE_BYTES) != FACE_BYTES)
            MPI_Abort(MPI_COMM_WORLD, 1);
    }
    close(fd);
    MPI_Finalize();
    return 0;
}
