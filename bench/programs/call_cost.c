/* Times small MPI calls through a preloaded tool and past it, in alternating blocks.
 *
 * Two launches differ by more than a wrapper costs, in where their memory and cores happen to lie.
 * Within one process, blocks a millisecond apart differ by the wrapper alone.
 *
 * Usage: call_cost PAIRS. Rank 0 prints a line of JSON for each pattern. */
#include "record/ticks.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    REPEATS = 1000,
    WARM_UP_PAIRS = 5,
    MAX_PAIRS = 10000
};

struct calls {
    __typeof__(MPI_Sendrecv) *sendrecv;
    __typeof__(MPI_Irecv) *irecv;
    __typeof__(MPI_Isend) *isend;
    __typeof__(MPI_Waitall) *waitall;
    __typeof__(MPI_Allreduce) *allreduce;
};

struct pattern {
    const char *name;
    int calls; /* in one repeat */
    void (*repeat)(const struct calls *calls);
};

static struct calls wrapped, bare;
static int rank, next, previous;
static double outgoing = 1, incoming;

static struct calls find_calls(void *library)
{
    return (struct calls){
        .sendrecv = dlsym(library, "MPI_Sendrecv"),
        .irecv = dlsym(library, "MPI_Irecv"),
        .isend = dlsym(library, "MPI_Isend"),
        .waitall = dlsym(library, "MPI_Waitall"),
        .allreduce = dlsym(library, "MPI_Allreduce"),
    };
}

/* Tools may take the PMPI_ names too, so the library is found by a name that none wraps. */
static void *open_mpi_library(void)
{
    Dl_info info;
    void *library = NULL;
    if (dladdr(dlsym(RTLD_DEFAULT, "PMPI_Get_version"), &info))
        library = dlopen(info.dli_fname, RTLD_NOW | RTLD_NOLOAD);
    if (!library) {
        fputs("call_cost: the MPI library is not a shared one\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return library;
}

static void repeat_sendrecv(const struct calls *calls)
{
    for (int i = 0; i < REPEATS; i++)
        calls->sendrecv(&outgoing, 1, MPI_DOUBLE, next, 0, &incoming, 1, MPI_DOUBLE, previous, 0,
                        MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void repeat_nonblocking(const struct calls *calls)
{
    MPI_Request requests[2];
    for (int i = 0; i < REPEATS; i++) {
        calls->irecv(&incoming, 1, MPI_DOUBLE, previous, 0, MPI_COMM_WORLD, &requests[0]);
        calls->isend(&outgoing, 1, MPI_DOUBLE, next, 0, MPI_COMM_WORLD, &requests[1]);
        calls->waitall(2, requests, MPI_STATUSES_IGNORE);
    }
}

static void repeat_allreduce(const struct calls *calls)
{
    for (int i = 0; i < REPEATS; i++)
        calls->allreduce(&outgoing, &incoming, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

/* Nanoseconds a call. */
static double time_block(const struct pattern *pattern, const struct calls *calls)
{
    uint64_t began = ticks_monotonic();
    pattern->repeat(calls);
    return (double)(ticks_monotonic() - began) / (REPEATS * pattern->calls);
}

static void measure(const struct pattern *pattern, int pairs)
{
    static double bare_ns[MAX_PAIRS], wrapped_ns[MAX_PAIRS];
    for (int pair = -WARM_UP_PAIRS; pair < pairs; pair++) {
        int slot = pair < 0 ? 0 : pair;
        if (pair % 2)
            bare_ns[slot] = time_block(pattern, &bare);
        wrapped_ns[slot] = time_block(pattern, &wrapped);
        if (pair % 2 == 0)
            bare_ns[slot] = time_block(pattern, &bare);
    }
    if (rank != 0)
        return;
    printf("{\"pattern\": \"%s\", \"intercepted\": %s, \"repeats\": %d, \"pairs\": [",
           pattern->name, wrapped.sendrecv != bare.sendrecv ? "true" : "false",
           (WARM_UP_PAIRS + pairs) * REPEATS);
    for (int pair = 0; pair < pairs; pair++)
        printf("%s[%.2f, %.2f]", pair ? ", " : "", bare_ns[pair], wrapped_ns[pair]);
    puts("]}");
    fflush(stdout);
}

int main(int argc, char **argv)
{
    static const struct pattern patterns[] = {
        {"Sendrecv", 1, repeat_sendrecv},
        {"Irecv/Isend/Waitall", 3, repeat_nonblocking},
        {"Allreduce", 1, repeat_allreduce},
    };
    int ranks, pairs = argc == 2 ? atoi(argv[1]) : 0;
    if (pairs < 1 || pairs > MAX_PAIRS) {
        fprintf(stderr, "usage: call_cost PAIRS, from 1 to %d\n", MAX_PAIRS);
        return 2;
    }

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    next = (rank + 1) % ranks;
    previous = (rank + ranks - 1) % ranks;
    wrapped = find_calls(RTLD_DEFAULT);
    bare = find_calls(open_mpi_library());

    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        measure(&patterns[i], pairs);
    MPI_Finalize();
    return 0;
}
