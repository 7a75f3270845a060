/* Uses the large-count calls whenever the process has them, as portable builds of mpi4py do. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

typedef int sendrecv_c(const void *, MPI_Count, MPI_Datatype, int, int, void *, MPI_Count,
                       MPI_Datatype, int, int, MPI_Comm, MPI_Status *);
typedef int gatherv_c(const void *, MPI_Count, MPI_Datatype, void *, const MPI_Count *,
                      const MPI_Aint *, MPI_Datatype, int, MPI_Comm);
typedef int ialltoallv_c(const void *, const MPI_Count *, const MPI_Aint *, MPI_Datatype, void *,
                         const MPI_Count *, const MPI_Aint *, MPI_Datatype, MPI_Comm,
                         MPI_Request *);

int main(int argc, char **argv)
{
    sendrecv_c *sendrecv = (sendrecv_c *)dlsym(RTLD_DEFAULT, "MPI_Sendrecv_c");
    gatherv_c *gatherv = (gatherv_c *)dlsym(RTLD_DEFAULT, "MPI_Gatherv_c");
    ialltoallv_c *ialltoallv = (ialltoallv_c *)dlsym(RTLD_DEFAULT, "MPI_Ialltoallv_c");
    int rank, got[3] = {0};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int other = 1 - rank, mine[2] = {10 * rank + 1, 10 * rank + 2};

    sendrecv(mine, 2, MPI_INT, other, 0, got, 2, MPI_INT, other, 0, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
    int right = got[1] == 10 * other + 2;

    const MPI_Count sizes[] = {1, 2}, ones[] = {1, 1};
    const MPI_Aint places[] = {2, 0}, reversed[] = {1, 0};
    gatherv(mine, rank + 1, MPI_INT, got, rank ? NULL : sizes, rank ? NULL : places, MPI_INT, 0,
            MPI_COMM_WORLD);
    right &= rank || (got[0] == 11 && got[1] == 12 && got[2] == 1);

    for (int i = 0; i < 3; i++) {
        MPI_Request request;
        ialltoallv(mine, ones, reversed, MPI_INT, got, ones, reversed, MPI_INT, MPI_COMM_WORLD,
                   &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        right &= got[0] == 12 - rank && got[1] == 2 - rank;
    }
    printf(right ? "right\n" : "wrong\n");
    MPI_Finalize();
    return 0;
}
