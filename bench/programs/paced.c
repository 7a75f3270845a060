/* Makes 1,000 collectives a second, and sleeps between them.
 *
 * Usage: paced SECONDS. After a second of warm-up rank 0 prints "steady", and SECONDS later
 * "done", the rate that it reached and the largest resident size of any rank in bytes. */
#include "record/ticks.h"

#include <errno.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    RATE = 1000,
    NANOSECONDS = 1000000000
};

static void sleep_until(uint64_t moment)
{
    struct timespec until = {(time_t)(moment / NANOSECONDS), (long)(moment % NANOSECONDS)};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        continue;
}

/* Returns the rate reached. */
static double reduce_for(int seconds)
{
    uint64_t began = ticks_monotonic();
    double one = 1, sum;
    for (uint64_t call = 1; call <= (uint64_t)seconds * RATE; call++) {
        sleep_until(began + call * (NANOSECONDS / RATE));
        MPI_Allreduce(&one, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    return (double)seconds * RATE * NANOSECONDS / (double)(ticks_monotonic() - began);
}

/* smaps_rollup walks the page tables, where the counters in statm may lag. */
static long resident_bytes(void)
{
    char line[256];
    long kibibytes = 0;
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    if (!file) {
        perror("paced: /proc/self/smaps_rollup");
        exit(1);
    }
    while (fgets(line, sizeof line, file) && sscanf(line, "Rss: %ld", &kibibytes) != 1)
        continue;
    fclose(file);
    return kibibytes * 1024;
}

int main(int argc, char **argv)
{
    int rank, seconds = argc == 2 ? atoi(argv[1]) : 0;
    if (seconds < 1) {
        fputs("usage: paced SECONDS\n", stderr);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    reduce_for(1);
    if (rank == 0)
        puts("steady");
    double rate = reduce_for(seconds);
    long resident = resident_bytes(), largest;
    MPI_Reduce(&resident, &largest, 1, MPI_LONG, MPI_MAX, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("done %.0f %ld\n", rate, largest);

    /* Leaves time to read the agent's clock before it has the job's end to write. */
    sleep_until(ticks_monotonic() + NANOSECONDS / 4);
    MPI_Finalize();
    return 0;
}
