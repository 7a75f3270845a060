/* One planted fault a mode, and its healthy twin. Delays are timed waits, which load cannot
 * shorten. */
#include "modes.h"

#include <time.h>
#include <unistd.h>

enum {
    STEPS = 4,
    STEP_MS = 150,
    LARGE = 1 << 18, /* past every library's eager limit */
};

static char out[4 * LARGE], in[4 * LARGE];

static void pause_ms(long ms)
{
    struct timespec left = {ms / 1000, ms % 1000 * 1000000};
    while (nanosleep(&left, &left) != 0) {
    }
}

static void steps_with_barrier(long ms)
{
    for (int step = 0; step < STEPS; step++) {
        pause_ms(ms);
        MPI_Barrier(WORLD);
    }
}

/* Everything that the faults below do, done well. */
static void healthy(void)
{
    int left = (rank + ranks - 1) % ranks, right = (rank + 1) % ranks;
    for (int step = 0; step < STEPS; step++) {
        MPI_Request requests[2];
        double mine = rank, sum;
        MPI_Irecv(in, 2048, MPI_CHAR, left, 0, WORLD, &requests[0]);
        MPI_Isend(out, 2048, MPI_CHAR, right, 0, WORLD, &requests[1]);
        pause_ms(3L * STEP_MS);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Allreduce(&mine, &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    }
}

static void uneven(void)
{
    steps_with_barrier(rank == ranks - 1 ? 2 * STEP_MS : STEP_MS / 2);
}

static void heavy_kernel(void)
{
    for (clock_t until = clock() + CLOCKS_PER_SEC / 2; clock() < until;)
        for (volatile int i = 0; i < 500000; i++) {
        }
}

static void slow_function(void)
{
    if (rank == 1)
        heavy_kernel();
    MPI_Barrier(WORLD);
}

static void slow_host(void)
{
    char host[64] = "";
    gethostname(host, sizeof host - 1);
    steps_with_barrier(strcmp(host, "node2") == 0 ? 2 * STEP_MS : STEP_MS / 2);
}

static void turns(void)
{
    for (int step = 0; step < STEPS; step++) {
        pause_ms(step % ranks == rank ? STEP_MS : 0);
        MPI_Barrier(WORLD);
    }
}

/* Both ranks compute for as long, but one does so before the message and the other after. */
static void hand_over(int late_rank, int bytes)
{
    for (int step = 0; step < STEPS; step++) {
        pause_ms(rank == late_rank ? STEP_MS : 0);
        if (rank == 0)
            MPI_Send(out, bytes, MPI_CHAR, 1, 0, WORLD);
        else
            MPI_Recv(in, bytes, MPI_CHAR, 0, 0, WORLD, MPI_STATUS_IGNORE);
        pause_ms(rank == late_rank ? 0 : STEP_MS);
        MPI_Barrier(WORLD);
    }
}

static void late_sender(void)
{
    hand_over(0, 8);
}

static void late_receiver(void)
{
    hand_over(1, LARGE);
}

static void all_to_one(void)
{
    for (int step = 0; step < STEPS; step++) {
        if (rank != 0)
            MPI_Send(out, LARGE, MPI_CHAR, 0, 0, WORLD);
        for (int source = 1; rank == 0 && source < ranks; source++) {
            pause_ms(STEP_MS / 3);
            MPI_Recv(in, LARGE, MPI_CHAR, source, 0, WORLD, MPI_STATUS_IGNORE);
        }
    }
}

static void tiny(void)
{
    for (int i = 0; i < 100000; i++) {
        if (rank == 0)
            MPI_Send(out, 8, MPI_CHAR, 1, 0, WORLD);
        else
            MPI_Recv(in, 8, MPI_CHAR, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
}

static void polls(void)
{
    for (double until = MPI_Wtime() + 0.3; MPI_Wtime() < until;) {
        int found;
        MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &found, MPI_STATUS_IGNORE);
    }
}

static void transpose(void)
{
    CHECK(ranks <= 4);
    for (int step = 0; step < STEPS; step++)
        MPI_Alltoall(out, LARGE, MPI_CHAR, in, LARGE, MPI_CHAR, WORLD);
}

static void hoard(void)
{
    size_t bytes = rank == 1 ? 160000000 : 1;
    char *block = malloc(bytes);
    CHECK(block != NULL);
    for (size_t at = 0; at < bytes; at += 4096)
        ((volatile char *)block)[at] = 1;
    pause_ms(2L * STEP_MS);
    MPI_Barrier(WORLD);
    free(block);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"healthy", healthy},
        {"uneven", uneven},
        {"slow-function", slow_function},
        {"slow-host", slow_host},
        {"turns", turns},
        {"late-sender", late_sender},
        {"late-receiver", late_receiver},
        {"all-to-one", all_to_one},
        {"tiny", tiny},
        {"transpose", transpose},
        {"hoard", hoard},
        {"polls", polls},
        {0},
    };
    return run_modes(argc, argv, modes);
}
