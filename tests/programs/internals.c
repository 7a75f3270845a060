/* Programs with known effects inside the MPI library, and loops with known counts. */
#include "modes.h"
#include "work.h"

#include <unistd.h>

enum {
    QUEUED = 20,
    VALUES = 1024,
    STEPS = 60,
};

static double values[VALUES], sums[VALUES];

static void pass_around(int tag)
{
    MPI_Sendrecv(values, VALUES, MPI_DOUBLE, (rank + 1) % ranks, tag, sums, VALUES, MPI_DOUBLE,
                 (rank + ranks - 1) % ranks, tag, WORLD, MPI_STATUS_IGNORE);
}

static void reductions(void)
{
    for (int i = 0; i < 5; i++) {
        pass_around(0);
        MPI_Allreduce(values, sums, VALUES, MPI_DOUBLE, MPI_SUM, WORLD);
    }
    CHECK(sums[0] == 0);
}

/* Rank 0 holds 20 messages of 64 bytes from rank 1 that it has not asked for. */
static void queue(void)
{
    for (int i = 0; rank == 1 && i <= QUEUED; i++)
        MPI_Send(values, 8, MPI_DOUBLE, 0, i == QUEUED, WORLD);
    if (rank == 0) {
        MPI_Recv(values, 8, MPI_DOUBLE, 1, 1, WORLD, MPI_STATUS_IGNORE);
        usleep(1100000); /* beyond the longest pause between readings */
        for (int i = 0; i < QUEUED; i++)
            MPI_Recv(values, 8, MPI_DOUBLE, 1, 0, WORLD, MPI_STATUS_IGNORE);
    }
}

/* Four exchanges and a reduction in every step, and a barrier in some. */
static void steps(void)
{
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < 4; i++)
            pass_around(i);
        work(0.002);
        if (step % 5 == 0)
            MPI_Barrier(WORLD);
        MPI_Allreduce(values, sums, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    }
}

/* As in GROMACS: one helper exchanges twice a step, around a request to another rank. */
static void requests(void)
{
    for (int step = 0; step < STEPS; step++) {
        MPI_Request request;
        pass_around(0);
        pass_around(1);
        MPI_Isend(values, 1, MPI_DOUBLE, 1 - rank, 2, WORLD, &request);
        work(0.002);
        pass_around(0);
        pass_around(1);
        MPI_Recv(sums, 1, MPI_DOUBLE, 1 - rank, 2, WORLD, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

/* A line of ranks, whose ends have no neighbour, and a reduction too seldom to count by. */
static void line(void)
{
    int neighbours[] = {rank ? rank - 1 : MPI_PROC_NULL,
                        rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL};
    for (int step = 1; step <= STEPS; step++) {
        for (volatile int side = 0; side < 2; side++) /* not unrolled, so that it is one site */
            MPI_Sendrecv(values, 1, MPI_DOUBLE, neighbours[side], 0, sums, 1, MPI_DOUBLE,
                         neighbours[!side], 0, WORLD, MPI_STATUS_IGNORE);
        work(0.002);
        if (step % 20 == 0)
            MPI_Allreduce(values, sums, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    }
}

/* Input is handed out at the start, and nothing repeats after that. */
static void burst(void)
{
    for (int i = 0; i < 12; i++)
        MPI_Bcast(values, 1, MPI_DOUBLE, 0, WORLD);
    MPI_Barrier(WORLD);
    usleep(800000);
}

/* Calls that are made before and after the loop, but never in it. */
static void framed(void)
{
    for (int i = 0; i < 20; i++)
        MPI_Bcast(values, 1, MPI_DOUBLE, 0, WORLD);
    steps();
    for (int i = 0; i < 14; i++)
        MPI_Reduce(values, sums, 1, MPI_DOUBLE, MPI_SUM, 0, WORLD);
}

/* As in HPCC: a phase of polls, and then one of exchanges that lasts as long. */
static void phases(void)
{
    int found;
    for (int i = 0; i < 2000; i++)
        MPI_Iprobe(1 - rank, 9, WORLD, &found, MPI_STATUS_IGNORE);
    usleep(600000);
    for (int step = 0; step < STEPS; step++) {
        pass_around(0);
        usleep(600000 / STEPS);
    }
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"reductions", reductions}, {"queue", queue},       {"steps", steps},
        {"burst", burst},           {"requests", requests}, {"line", line},
        {"framed", framed},         {"phases", phases},     {0}};
    return run_modes(argc, argv, modes);
}
