/* What an MPI program may do with processes, descriptors, signals and errno. */
#define _GNU_SOURCE
#include "modes.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void exchange(void)
{
    int out = rank, in;

    for (int i = 0; i < 10; i++)
        MPI_Sendrecv(&out, 1, MPI_INT, (rank + 1) % ranks, 0, &in, 1, MPI_INT, MPI_ANY_SOURCE, 0,
                     WORLD, MPI_STATUS_IGNORE);
}

static void reap(pid_t child, int expected)
{
    int status = 0;

    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == expected);
}

static int create_own_file(const char *stem)
{
    char name[64];

    snprintf(name, sizeof name, "%s.%d", stem, rank);
    int file = open(name, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600);
    CHECK(file >= 0);
    return file;
}

/* The parent writes 100 bytes, and each of four children 10. */
static void forks(void)
{
    static const char bytes[100];
    int file = create_own_file("forked");

    CHECK(write(file, bytes, 100) == 100);
    for (int i = 0; i < 4; i++) {
        pid_t child = fork();
        if (child == 0)
            _exit(write(file, bytes, 10) != 10);
        reap(child, 0);
    }
    close(file);
}

/* Unlike _exit, exit runs the destructors that the child inherited. */
static void forks_and_exits(void)
{
    pid_t child = fork();
    if (child == 0)
        exit(6);
    reap(child, 6);
}

static void executes(void)
{
    char *command[] = {(char[]){"sh"}, (char[]){"-c"}, (char[]){"exit 3"}, NULL};
    char line[16] = "";

    pid_t child = fork();
    if (child == 0) {
        execvp(command[0], command);
        _exit(99);
    }
    reap(child, 3);
    CHECK(posix_spawnp(&child, command[0], NULL, NULL, command, environ) == 0);
    reap(child, 3);

    /* NOLINTBEGIN(cert-env33-c): running a shell is the point */
    int status = system("exit 4");
    FILE *pipe = popen("echo piped", "r");
    /* NOLINTEND(cert-env33-c) */
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 4);
    CHECK(pipe && fgets(line, sizeof line, pipe) && pclose(pipe) == 0);
    CHECK(strcmp(line, "piped\n") == 0);
}

/* Whatever a tool started must not turn up as a child of the program. */
static void childless(void)
{
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
}

static volatile sig_atomic_t terminated;

static void note_termination(int number)
{
    terminated = number;
}

static void signals(void)
{
    sigset_t blocked;

    CHECK(poll(NULL, 0, 2000) == 0);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        sigprocmask(SIG_BLOCK, NULL, &blocked);
        if (action.sa_handler != SIG_DFL || sigismember(&blocked, number) == 1)
            printf("rank %d: signal %d is taken\n", rank, number);
    }
    signal(SIGTERM, note_termination);
    raise(SIGTERM);
    CHECK(terminated == SIGTERM);
}

/* Each call is the first from its place, which is when a tool does the most work. Sends to nobody
 * keep the library itself from making system calls. */
static void keeps_errno(void)
{
    MPI_Request request;
    int value = 0;

    errno = EDOM;
    MPI_Send(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Irecv(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_SELF, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < 20000; i++)
        MPI_Barrier(MPI_COMM_SELF);
    CHECK(errno == EDOM);
}

/* Touches 64 MiB more for each rank, burns some CPU time, and gives the memory back. */
static void use_resources(void)
{
    size_t bytes = (size_t)(rank + 1) << 26;
    char *memory = malloc(bytes);
    struct rusage usage;

    CHECK(memory != NULL);
    memset(memory, 1, bytes);
    while (clock() < CLOCKS_PER_SEC / 4)
        continue;
    free(memory);
    MPI_Barrier(WORLD);
    getrusage(RUSAGE_SELF, &usage);
    printf("used %d %f %ld\n", rank, (double)clock() / CLOCKS_PER_SEC, usage.ru_maxrss);
}

static int closes_descriptors;

static void close_at_the_end(void)
{
    closes_descriptors = 1;
}

/* Every low descriptor now leads to the program's own file, so a tool that still writes to one of
 * its old numbers shows there. */
static void replace_descriptors(void)
{
    for (int descriptor = 3; descriptor < 1024; descriptor++)
        close(descriptor);
    int file = create_own_file("reopened");
    for (int descriptor = file + 1; descriptor < 1000; descriptor++)
        dup2(file, descriptor);
    CHECK(write(file, "mine", 4) == 4);
    executes();
    usleep(200000);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"exchange", exchange},         {"fork", forks},
        {"fork-exit", forks_and_exits}, {"exec", executes},
        {"childless", childless},       {"signals", signals},
        {"errno", keeps_errno},         {"use", use_resources},
        {"close", close_at_the_end},    {0},
    };

    run_modes(argc, argv, modes);
    if (closes_descriptors) /* only now, because MPI needs its own */
        replace_descriptors();
    return 0;
}
