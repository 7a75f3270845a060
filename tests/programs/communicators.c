/* Traffic on derived communicators, on four ranks. */
#include "modes.h"

static char out[256], in[256];

/* Each member sends that many bytes to the next, and is not told whom it hears from. */
static void shift(MPI_Comm comm, int bytes)
{
    int me, size;

    MPI_Comm_rank(comm, &me);
    MPI_Comm_size(comm, &size);
    MPI_Sendrecv(out, bytes, MPI_BYTE, (me + 1) % size, 0, in, sizeof in, MPI_BYTE, MPI_ANY_SOURCE,
                 0, comm, MPI_STATUS_IGNORE);
}

static void shift_and_free(MPI_Comm comm, int bytes)
{
    if (comm == MPI_COMM_NULL)
        return;
    shift(comm, bytes);
    MPI_Comm_free(&comm);
}

static MPI_Group group_of(int size, const int *members)
{
    MPI_Group world, group;

    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, size, members, &group);
    return group;
}

/* Each is freed before the next is made, so handles come back with other members. */
static void derived(void)
{
    MPI_Comm reversed, comm;
    MPI_Request request;

    MPI_Comm_split(WORLD, rank % 2, rank, &comm);
    shift_and_free(comm, 1);
    MPI_Comm_split(WORLD, rank == 0 ? MPI_UNDEFINED : 0, -rank, &comm);
    shift_and_free(comm, 2);
    MPI_Comm_create(WORLD, group_of(3, (int[]){3, 0, 2}), &comm);
    shift_and_free(comm, 4);
    if (rank == 1 || rank == 2) {
        MPI_Comm_create_group(WORLD, group_of(2, (int[]){2, 1}), 0, &comm);
        shift_and_free(comm, 8);
    }

    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL, &reversed);
    MPI_Comm_dup(reversed, &comm);
    shift_and_free(comm, 16);
    MPI_Comm_idup(reversed, &comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    shift_and_free(comm, 32);
    MPI_Comm_split(reversed, rank / 2, 0, &comm);
    shift_and_free(comm, 64);
    shift(MPI_COMM_SELF, 128);
}

/* The receive ends after its communicator is freed and another has been made. */
static void freed_early(void)
{
    MPI_Comm reversed, other;
    MPI_Request request;

    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    int me = ranks - 1 - rank;
    MPI_Irecv(in, sizeof in, MPI_BYTE, MPI_ANY_SOURCE, 0, reversed, &request);
    MPI_Send(out, 10 + rank, MPI_BYTE, (me + 1) % ranks, 0, reversed);
    MPI_Comm_free(&reversed);
    MPI_Comm_dup(WORLD, &other);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* The groups are (2, 0) and (1, 3); each rank writes to its opposite number. Merged, they stand in
 * the order 2, 0, 1, 3. */
static void intercommunicator(void)
{
    MPI_Comm group, inter, merged;
    int odd = rank % 2, me;

    MPI_Comm_split(WORLD, odd, odd ? rank : -rank, &group);
    MPI_Intercomm_create(group, 0, WORLD, odd ? 2 : 1, 0, &inter);
    MPI_Comm_rank(inter, &me);
    MPI_Sendrecv(out, 10 + rank, MPI_BYTE, me, 0, in, sizeof in, MPI_BYTE, MPI_ANY_SOURCE, 0, inter,
                 MPI_STATUS_IGNORE);
    MPI_Intercomm_merge(inter, odd, &merged);
    shift_and_free(merged, 100);
}

/* A 2 x 2 x 1 grid, periodic in its second axis, and its rows. Each row has three broadcasts from
 * its second member. */
static void cartesian(void)
{
    MPI_Comm grid, row;

    MPI_Cart_create(WORLD, 3, (int[]){2, 2, 1}, (int[]){0, 1, 0}, 0, &grid);
    MPI_Comm_set_name(grid, "the <grid>");
    MPI_Barrier(grid);
    MPI_Cart_sub(grid, (int[]){0, 1, 0}, &row);
    for (int i = 0; i < 3; i++)
        MPI_Bcast(out, 10, MPI_BYTE, 1, row);
    shift_and_free(row, 5);
}

/* Short-lived communicators whose order flips each time, on two ranks. */
static void churn(void)
{
    for (int i = 0; i < 300; i++) {
        MPI_Comm comm;
        MPI_Comm_split(WORLD, 0, i % 2 ? rank : -rank, &comm);
        MPI_Barrier(comm);
        shift_and_free(comm, 1 + rank);
    }
}

/* More communicators, each with collectives, than a small live segment has room for. */
static void flood(void)
{
    for (int i = 0; i < 10000; i++) {
        MPI_Comm comm;
        MPI_Comm_dup(MPI_COMM_SELF, &comm);
        MPI_Bcast(out, 3, MPI_BYTE, 0, comm);
        shift_and_free(comm, 2);
    }
    MPI_Comm reversed;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    shift_and_free(reversed, 50 + rank);
}

#if MPI_VERSION >= 4
/* A program of the sessions model never calls MPI_Init, and has no MPI_COMM_WORLD. */
static int use_session(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;

    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_rank(group, &rank);
    MPI_Group_free(&group);
    MPI_Barrier(comm);
    shift_and_free(comm, 20 + rank);
    return MPI_Session_finalize(&session);
}
#endif

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"derived", derived},
        {"freed-early", freed_early},
        {"inter", intercommunicator},
        {"cartesian", cartesian},
        {"churn", churn},
        {"flood", flood},
        {0},
    };
#if MPI_VERSION >= 4
    if (argc > 1 && strcmp(argv[1], "session") == 0)
        return use_session();
#endif
    return run_modes(argc, argv, modes);
}
