/* Ranks arrive late at collectives, and the program measures their waits itself. Each rank prints
 * "CALL RANK INSTANCES SECONDS WAITED"; all ranks must share one clock. */
#include "modes.h"

#include <time.h>

enum {
    MOST_INSTANCES = 60000,
    MOST_RANKS = 4,
    ROOT = 0
};

enum waiting {
    ALL_FOR_ALL,
    ALL_FOR_ROOT,
    ROOT_FOR_ALL
};

struct visit {
    double began, ended;
};

static struct visit visits[MOST_INSTANCES];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void work(double seconds)
{
    double until = now() + seconds;

    if (seconds >= 0.001)
        nanosleep(&(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL);
    while (now() < until)
        continue;
}

static double larger(double a, double b)
{
    return a > b ? a : b;
}

static double smaller(double a, double b)
{
    return a < b ? a : b;
}

/* This rank's wait in one instance; `first[r * stride]` is rank r's visit. */
static double wait_in(const struct visit *first, size_t stride, enum waiting waiting)
{
    const struct visit *mine = &first[(size_t)rank * stride];
    double duration = mine->ended - mine->began, shortest = duration, last = mine->began;

    for (size_t other = 0; other < (size_t)ranks; other++) {
        const struct visit *visit = &first[other * stride];
        shortest = smaller(shortest, visit->ended - visit->began);
        last = larger(last, visit->began);
    }
    if (waiting == ALL_FOR_ALL)
        return duration - shortest;
    if (waiting == ALL_FOR_ROOT)
        last = first[ROOT * stride].began;
    else if (rank != ROOT)
        return 0;
    return smaller(duration, larger(0, last - mine->began));
}

static void print_waits(const char *call, int instances, enum waiting waiting)
{
    static struct visit everybody[MOST_RANKS * MOST_INSTANCES];
    double seconds = 0, waited = 0;

    CHECK(ranks <= MOST_RANKS);
    MPI_Allgather(visits, 2 * instances, MPI_DOUBLE, everybody, 2 * instances, MPI_DOUBLE, WORLD);
    for (int i = 0; i < instances; i++) {
        seconds += visits[i].ended - visits[i].began;
        waited += wait_in(&everybody[i], (size_t)instances, waiting);
    }
    printf("%s %d %d %.9f %.9f\n", call, rank, instances, seconds, waited);
}

/* Stops early on a machine too busy to finish in `patience` seconds. Returns the instances made. */
static int take_turns(MPI_Comm comm, int instances, double delay, double patience)
{
    double deadline = now() + patience;
    int me, size, done = 0, out_of_time = 0;

    MPI_Comm_rank(comm, &me);
    MPI_Comm_size(comm, &size);
    for (; done < instances && !out_of_time; done++) {
        if (done % size == me)
            work(delay * (1 + rank)); /* so that the ranks' totals differ */
        visits[done].began = now();
        out_of_time = visits[done].began > deadline;
        MPI_Allreduce(MPI_IN_PLACE, &out_of_time, 1, MPI_INT, MPI_MAX, comm);
        visits[done].ended = now();
    }
    return done;
}

static void turns(void)
{
    print_waits("MPI_Allreduce", take_turns(WORLD, 20, 0.02, 60), ALL_FOR_ALL);
}

static void fast_turns(void)
{
    print_waits("MPI_Allreduce", take_turns(WORLD, MOST_INSTANCES, 25e-6, 15), ALL_FOR_ALL);
}

/* Twin communicators, with the same members, take turns with each other too. */
static void twins(void)
{
    MPI_Comm comms[2];
    enum {
        INSTANCES = 24
    };

    for (int i = 0; i < 2; i++)
        MPI_Comm_split(WORLD, 0, -rank, &comms[i]);
    for (int i = 0; i < INSTANCES; i++) {
        if (i / 2 % ranks == rank)
            work(i % 2 ? 0.03 : 0.005);
        visits[i].began = now();
        MPI_Barrier(comms[i % 3 == 0]);
        visits[i].ended = now();
    }
    print_waits("MPI_Barrier", INSTANCES, ALL_FOR_ALL);
}

static void rooted(enum waiting waiting)
{
    enum {
        INSTANCES = 12
    };
    int value = 0, sum;

    for (int i = 0; i < INSTANCES; i++) {
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_INT, (int[MOST_RANKS]){0}, 1, MPI_INT, WORLD);
        if (i % ranks == rank)
            work(0.03);
        visits[i].began = now();
        if (waiting == ALL_FOR_ROOT)
            MPI_Bcast(&value, 1, MPI_INT, ROOT, WORLD);
        else
            MPI_Reduce(&value, &sum, 1, MPI_INT, MPI_SUM, ROOT, WORLD);
        visits[i].ended = now();
    }
    print_waits(waiting == ALL_FOR_ROOT ? "MPI_Bcast" : "MPI_Reduce", INSTANCES, waiting);
}

static void from_root(void)
{
    rooted(ALL_FOR_ROOT);
}

static void to_root(void)
{
    rooted(ROOT_FOR_ALL);
}

/* Rank 1 works three times as long as rank 0. Prints "work RANK SECONDS" as well. */
static void imbalance(void)
{
    enum {
        INSTANCES = 5
    };
    double worked = 0;

    for (int i = 0; i < INSTANCES; i++) {
        double began = now();
        work(0.05 * (1 + 2 * rank));
        visits[i].began = now();
        MPI_Barrier(WORLD);
        visits[i].ended = now();
        worked += visits[i].began - began;
    }
    printf("work %d %.9f\n", rank, worked);
    print_waits("MPI_Barrier", INSTANCES, ALL_FOR_ALL);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"turns", turns},
        {"fast-turns", fast_turns},
        {"twins", twins},
        {"from-root", from_root},
        {"to-root", to_root},
        {"imbalance", imbalance},
        {0},
    };
    return run_modes(argc, argv, modes);
}
