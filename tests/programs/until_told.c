/* Passes messages round a ring, and appends to a file of each rank's, until the file "stop" exists.
 * Rank 0 prints a dot a round. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    char name[32], out[1000] = {0}, in[sizeof out];
    snprintf(name, sizeof name, "written-%d", rank);
    FILE *file = fopen(name, "w");
    if (!file)
        MPI_Abort(MPI_COMM_WORLD, 1);
    for (int stop = 0; !stop;) {
        MPI_Sendrecv(out, sizeof out, MPI_CHAR, (rank + 1) % ranks, 0, in, sizeof in, MPI_CHAR,
                     (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        fwrite(in, 1, 10, file);
        usleep(20000);
        int seen = rank == 0 && access("stop", F_OK) == 0;
        MPI_Allreduce(&seen, &stop, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
        if (rank == 0) {
            putchar('.');
            fflush(stdout);
        }
    }
    fclose(file);
    MPI_Finalize();
    return 0;
}
