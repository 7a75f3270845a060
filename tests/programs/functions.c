/* MPI programs whose functions and regions take known times. */
#include "modes.h"
#include "work.h"

#include <sonde.h>

enum {
    LARGE = 8 << 20
};

static void solve(double seconds)
{
    work(seconds);
}

static void assemble(double seconds)
{
    work(seconds);
}

/* Rank 1 solves for three times as long, while rank 0 spins in MPI. */
static void uneven(void)
{
    for (int step = 0; step < 10; step++) {
        sonde_region_begin("step");
        sonde_region_begin("assembly");
        assemble(0.02);
        sonde_region_end("assembly");
        solve(rank == 1 ? 0.06 : 0.02);
        MPI_Barrier(WORLD);
        sonde_region_end("step");
    }
}

static void copy_fields(char *to, const char *from, size_t bytes)
{
    for (double until = cpu_seconds() + 0.3; cpu_seconds() < until;)
        memcpy(to, from, bytes);
}

/* The program and the library each spend 0.3 s in memcpy. */
static void copies(void)
{
    char *from = malloc(LARGE);
    char *to = malloc(LARGE);
    CHECK(from && to);
    memset(from, 1, LARGE);
    memset(to, 2, LARGE);
    copy_fields(to, from, LARGE);
    for (double until = cpu_seconds() + 0.3; cpu_seconds() < until;)
        MPI_Allreduce(from, to, LARGE, MPI_BYTE, MPI_BOR, MPI_COMM_SELF);
    free(from);
    free(to);
}

static void levels(void)
{
    MPI_Pcontrol(0);
    MPI_Barrier(WORLD);
    for (int i = 0; i < 3; i++) {
        MPI_Pcontrol(1);
        MPI_Pcontrol(1);
        MPI_Barrier(WORLD);
        MPI_Pcontrol(2);
        MPI_Barrier(WORLD);
        MPI_Pcontrol(0);
    }
    MPI_Pcontrol(7);
    MPI_Barrier(WORLD);
    MPI_Pcontrol(0);
}

static void names(void)
{
    MPI_Pcontrol(1, "halo");
    MPI_Barrier(WORLD);
    MPI_Pcontrol(-1, "halo");
    MPI_Pcontrol(1, (const char *)8); /* as garbage would be, where no name is passed */
    MPI_Pcontrol(-1, (const char *)8);
    MPI_Barrier(WORLD);
}

/* Everything inside "late" comes after everything else, and differs from it. */
static void phases(void)
{
    double value = 0;
    assemble(0.1);
    MPI_Bcast(&value, 1, MPI_DOUBLE, 0, WORLD);
    MPI_Bcast(&value, 1, MPI_DOUBLE, 1, WORLD);
    MPI_Sendrecv_replace(&value, 1, MPI_DOUBLE, 1 - rank, 0, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    struct timespec now = {.tv_sec = 1};
    nanosleep(&now, NULL);
    clock_gettime(CLOCK_REALTIME, &now);
    printf("awake at %.3f\n", (double)now.tv_sec + (double)now.tv_nsec / 1e9);
    sonde_region_begin("late");
    solve(0.1);
    int number = 0;
    if (rank == 0)
        MPI_Send(&number, 1, MPI_INT, 1, 0, WORLD);
    else
        MPI_Recv(&number, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    sonde_region_end("late");
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {{"uneven", uneven}, {"copies", copies}, {"levels", levels},
                                        {"names", names},   {"phases", phases}, {0}};
    return run_modes(argc, argv, modes);
}
