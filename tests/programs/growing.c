/* One region for each shape of traffic that a prediction grows, on a square number of ranks.
 * Every message has 1,000 bytes, and every region 10 rounds. */
#include <mpi.h>
#include <sonde.h>

enum {
    BYTES = 1000,
    ROUNDS = 10,
    MOST_RANKS = 64,
};

static int rank, ranks, side;
static char out[MOST_RANKS * BYTES], in[MOST_RANKS * BYTES];
static MPI_Comm row, column;

static void trade(int to, int from)
{
    MPI_Sendrecv(out, BYTES, MPI_BYTE, to, 0, in, BYTES, MPI_BYTE, from, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

static void ring(void)
{
    trade((rank + 1) % ranks, (rank + ranks - 1) % ranks);
}

/* Both neighbours in a ring, with the same calls as `together` but in another order. */
static void in_turn(void)
{
    for (int step = -1; step <= 1; step += 2) {
        MPI_Request request;
        MPI_Irecv(in, BYTES, MPI_BYTE, (rank + ranks - step) % ranks, 0, MPI_COMM_WORLD, &request);
        MPI_Send(out, BYTES, MPI_BYTE, (rank + ranks + step) % ranks, 0, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

static void together(void)
{
    MPI_Request requests[2];
    for (int i = 0; i < 2; i++)
        MPI_Irecv(in + (size_t)i * BYTES, BYTES, MPI_BYTE, (rank + ranks + 1 - 2 * i) % ranks, 0,
                  MPI_COMM_WORLD, &requests[i]);
    for (int i = 0; i < 2; i++)
        MPI_Send(out, BYTES, MPI_BYTE, (rank + ranks - 1 + 2 * i) % ranks, 0, MPI_COMM_WORLD);
    for (int i = 0; i < 2; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

static void butterfly(void)
{
    for (int bit = 1; bit < ranks; bit *= 2)
        trade(rank ^ bit, rank ^ bit);
}

static void transpose(void)
{
    int partner = rank % side * side + rank / side;
    trade(partner, partner);
}

static void everybody(void)
{
    for (int shift = 1; shift < ranks; shift++)
        trade((rank + shift) % ranks, (rank + ranks - shift) % ranks);
}

static void master(void)
{
    if (rank)
        MPI_Send(out, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    for (int from = 1; !rank && from < ranks; from++)
        MPI_Recv(in, BYTES, MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Each rank sends to two that a hash picks. */
static void irregular(void)
{
    MPI_Request requests[4 * MOST_RANKS];
    int posted = 0;
    for (unsigned i = 0; i < 2 * (unsigned)ranks; i++) {
        unsigned hash = (i + 1) * 2654435761U;
        int from = (int)i / 2, to = (int)((hash ^ hash >> 15) * 2246822519U >> 20) % ranks;
        if (rank == from)
            MPI_Isend(out, BYTES, MPI_BYTE, to, 0, MPI_COMM_WORLD, &requests[posted++]);
        if (rank == to)
            MPI_Irecv(in + (size_t)i * BYTES, BYTES, MPI_BYTE, from, 0, MPI_COMM_WORLD,
                      &requests[posted++]);
    }
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): only those posted are waited for */
    MPI_Waitall(posted, requests, MPI_STATUSES_IGNORE);
}

static void rows(void)
{
    MPI_Bcast(in, BYTES, MPI_BYTE, 0, row);
}

static void columns(void)
{
    MPI_Bcast(in, BYTES, MPI_BYTE, 0, column);
}

static void alltoall(void)
{
    MPI_Alltoall(out, BYTES, MPI_BYTE, in, BYTES, MPI_BYTE, MPI_COMM_WORLD);
}

static void allreduce(void)
{
    MPI_Allreduce(out, in, BYTES, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*round)(void);
    } shapes[] = {{"ring", ring},           {"butterfly", butterfly}, {"transpose", transpose},
                  {"everybody", everybody}, {"master", master},       {"irregular", irregular},
                  {"rows", rows},           {"columns", columns},     {"alltoall", alltoall},
                  {"allreduce", allreduce}, {"in_turn", in_turn},     {"together", together}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (side = 1; side * side < ranks;)
        side++;
    MPI_Comm_split(MPI_COMM_WORLD, rank / side, rank, &row);
    MPI_Comm_split(MPI_COMM_WORLD, rank % side, rank, &column);
    for (unsigned i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        sonde_region_begin(shapes[i].name);
        for (int round = 0; round < ROUNDS; round++)
            shapes[i].round();
        sonde_region_end(shapes[i].name);
    }
    return MPI_Finalize();
}
