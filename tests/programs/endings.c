/* Jobs of two ranks that pause, or end badly. "exchange" comes first: 25 messages of 8 bytes each
 * way. The test steers by the lines printed, and by creating files. */
#include "modes.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static void exchange(void)
{
    double out = rank, in;

    for (int i = 0; i < 25; i++)
        MPI_Sendrecv(&out, 1, MPI_DOUBLE, 1 - rank, 0, &in, 1, MPI_DOUBLE, 1 - rank, 0, WORLD,
                     MPI_STATUS_IGNORE);
}

static void await_file(const char *name)
{
    while (access(name, F_OK) != 0)
        usleep(5000);
}

static void announce(void)
{
    printf("ready: rank %d is pid %d\n", rank, (int)getpid());
}

/* Waits outside MPI until the file "go" exists. */
static void pause_for_test(void)
{
    announce();
    await_file("go");
}

static void receive_for_ever(void)
{
    int value;
    MPI_Recv(&value, 1, MPI_INT, 1 - rank, 1, WORLD, MPI_STATUS_IGNORE);
}

static void deadlock(void)
{
    announce();
    receive_for_ever();
}

/* Rank 0 waits for a message; rank 1 returns, to die, when told to. */
static void strand_rank_0(void)
{
    if (rank == 0)
        deadlock();
    pause_for_test();
}

static void abort_job(void)
{
    strand_rank_0();
    MPI_Abort(WORLD, 7);
    pause(); /* in newer MPICH it returns, and the launcher does the killing */
}

static void crash(void)
{
    strand_rank_0();
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    raise(SIGSEGV);
    raise(SIGSEGV); /* a library's handler may print a backtrace and return */
}

static void exit_early(void)
{
    strand_rank_0();
    exit(5);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"exchange", exchange},
        {"pause", pause_for_test},
        {"deadlock", deadlock},
        {"abort", abort_job},
        {"crash", crash},
        {"exit", exit_early},
        {0},
    };
    return run_modes(argc, argv, modes);
}
