/* Another profiling tool, to preload beside Sonde: counts MPI_Isend, and prints the count at
 * MPI_Finalize. It forwards to the next library, or with -DSTRAIGHT_TO_PMPI to the PMPI names. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#ifdef STRAIGHT_TO_PMPI
#define NEXT(name) P##name
#else
#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))
#endif

static int inits, sends;

int MPI_Init(int *argc, char ***argv)
{
    inits++;
    return NEXT(MPI_Init)(argc, argv);
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    sends++;
    return NEXT(MPI_Isend)(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Finalize(void)
{
    printf("the shim saw %d init and %d sends\n", inits, sends);
    return NEXT(MPI_Finalize)();
}
