/* A stand-in for a one-rank MPI of no known family, whose handles are small integers. With
 * -DLIBRARY it is that library; without, a program that uses it. */
#include <stdio.h>
#include <stdlib.h>

enum {
    WORLD = 91,
    INTEGER = 7,
    SUM = 3
};

int MPI_Init(int *argc, char ***argv);
int MPI_Comm_rank(int comm, int *rank);
int MPI_Allreduce(const void *out, void *in, int count, int type, int operation, int comm);
int MPI_Finalize(void);

#ifdef LIBRARY
#define ALSO_PMPI(name) extern __typeof__(name) P##name __attribute__((alias(#name)))

/* A tool that guesses at handles ends the program, as it would with a real library. */
static void require(int condition)
{
    if (!condition)
        abort();
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature */
int MPI_Init(int *argc, char ***argv)
{
    require(argc && argv);
    return 0;
}

int MPI_Comm_rank(int comm, int *rank)
{
    require(comm == WORLD);
    *rank = 0;
    return 0;
}

int MPI_Allreduce(const void *out, void *in, int count, int type, int operation, int comm)
{
    require(count == 1 && type == INTEGER && operation == SUM && comm == WORLD);
    *(int *)in = *(const int *)out;
    return 0;
}

int MPI_Finalize(void)
{
    return 17; /* to show that return values come through */
}

ALSO_PMPI(MPI_Init);
ALSO_PMPI(MPI_Comm_rank);
ALSO_PMPI(MPI_Allreduce);
ALSO_PMPI(MPI_Finalize);
#else
int main(int argc, char **argv)
{
    int rank = -1, sum = 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    for (int value = 40; value <= 42; value++)
        MPI_Allreduce(&value, &sum, 1, INTEGER, SUM, WORLD);
    printf("rank %d, sum %d, finalize %d\n", rank, sum, MPI_Finalize());
    return 0;
}
#endif
