/* What the MPI test programs share: checks, and running the modes named on the command line. */
#ifndef TESTS_PROGRAMS_MODES_H
#define TESTS_PROGRAMS_MODES_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define CHECK(condition) check((condition), #condition, __LINE__)

struct mode {
    const char *name;
    void (*run)(void);
};

static int rank, ranks; /* in the world */

static inline void check(int holds, const char *condition, int line)
{
    if (holds)
        return;
    fprintf(stderr, "rank %d, line %d: %s is false\n", rank, line, condition);
    _Exit(99);
}

/* `modes` ends with an empty entry. */
static inline int run_modes(int argc, char **argv, const struct mode *modes)
{
    if (argc > 1 && strncmp(argv[1], "threads", strlen("threads")) == 0) {
        int provided;
        MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
        CHECK(provided == MPI_THREAD_MULTIPLE);
    } else {
        MPI_Init(&argc, &argv);
    }
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    static char line[BUFSIZ]; /* MPICH turns buffering off, and then lines interleave */
    setvbuf(stdout, line, _IOLBF, sizeof line);

    for (int i = 1; i < argc; i++) {
        const struct mode *mode = modes;
        while (mode->name && strcmp(mode->name, argv[i]) != 0)
            mode++;
        CHECK(mode->name != NULL);
        mode->run();
    }
    printf("rank %d is done\n", rank);
    MPI_Finalize();
    return 0;
}

#endif
