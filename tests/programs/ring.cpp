// The ring of ring.c, in a class whose method has a mangled name.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <array>
#include <cstdio>
#include <mpi.h>

namespace relay
{
class Ring
{
  public:
    Ring(int rank, int ranks)
        : rank(rank), next((rank + 1) % ranks), previous((rank + ranks - 1) % ranks)
    {
    }

    void pass_round(int laps) const
    {
        for (int lap = 0; lap < laps; lap++) {
            std::array<int, 3> out{rank, lap, 0}, in{};
            MPI_Request requests[2];
            MPI_Irecv(in.data(), 3, MPI_INT, previous, 0, MPI_COMM_WORLD, &requests[0]);
            MPI_Isend(out.data(), 3, MPI_INT, next, 0, MPI_COMM_WORLD, &requests[1]);
            MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
            if (in[0] != previous || in[1] != lap)
                MPI_Abort(MPI_COMM_WORLD, 99);
        }
    }

  private:
    int rank, next, previous;
};
} // namespace relay

int main(int argc, char **argv)
{
    int rank, ranks;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    relay::Ring(rank, ranks).pass_round(10);

    int total = rank + 1;
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    std::printf("total %d\n", total);
    MPI_Finalize();
    return 0;
}
