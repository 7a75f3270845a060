/* Jobs that never end, one way a mode. */
#include "modes.h"

#include <unistd.h>

static int value;

static void receive_from(int source, int tag)
{
    MPI_Recv(&value, 1, MPI_INT, source, tag, WORLD, MPI_STATUS_IGNORE);
}

static void cycle(void)
{
    receive_from((rank + 1) % ranks, 0);
}

static void absent(void)
{
    MPI_Barrier(WORLD);
    while (rank == 1)
        sleep(1);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, WORLD);
}

static void left_early(void)
{
    if (rank != 1)
        MPI_Barrier(WORLD);
}

/* Rank 0 waits for ranks 1 and 2. Only rank 1 sends, and rank 2 goes on to a barrier. */
static void waitall(void)
{
    int values[2];
    MPI_Request requests[2];
    if (rank == 0) {
        MPI_Irecv(&values[0], 1, MPI_INT, 1, 0, WORLD, &requests[0]);
        MPI_Irecv(&values[1], 1, MPI_INT, 2, 0, WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    } else if (rank == 1) {
        MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD);
    }
    MPI_Barrier(WORLD);
}

static void wrong_tag(void)
{
    if (rank == 0)
        MPI_Send(&value, 1, MPI_INT, 1, 1, WORLD);
    else
        receive_from(0, 2);
    MPI_Barrier(WORLD);
}

static void nonblocking(void)
{
    MPI_Request request;
    if (rank == 1)
        receive_from(0, 0);
    MPI_Ibarrier(WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void polling(void)
{
    for (int found = 0; !found; usleep(1000))
        MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &found, MPI_STATUS_IGNORE);
}

/* The healthy twin: it polls too, but messages keep coming. */
static void busy(void)
{
    for (;;) {
        MPI_Request request;
        MPI_Irecv(&value, 1, MPI_INT, (rank + 1) % ranks, 0, WORLD, &request);
        MPI_Send(&rank, 1, MPI_INT, (rank + ranks - 1) % ranks, 0, WORLD);
        for (int done = 0; !done; usleep(10000))
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"cycle", cycle},     {"absent", absent},           {"left-early", left_early},
        {"waitall", waitall}, {"wrong-tag", wrong_tag},     {"polling", polling},
        {"busy", busy},       {"nonblocking", nonblocking}, {0},
    };
    return run_modes(argc, argv, modes);
}
