/* Every way in which a request can end, and errors. Rank 0 sends to rank 1. */
#include "modes.h"

enum {
    ROOM = 100,
    SLOTS = 4
};

static char out[ROOM], in[SLOTS][ROOM];

/* Each of these makes one wait or test call. `statuses` is NULL to ignore them. */
typedef void completer(MPI_Request *requests, MPI_Status *statuses);

static MPI_Status *one(MPI_Status *statuses)
{
    return statuses ? statuses : MPI_STATUS_IGNORE;
}

static MPI_Status *all(MPI_Status *statuses)
{
    return statuses ? statuses : MPI_STATUSES_IGNORE;
}

static int active(const MPI_Request *requests)
{
    int count = 0;
    for (int i = 0; i < SLOTS; i++)
        count += requests[i] != MPI_REQUEST_NULL;
    return count;
}

static MPI_Request *first_active(MPI_Request *requests)
{
    while (*requests == MPI_REQUEST_NULL)
        requests++;
    return requests;
}

static void by_wait(MPI_Request *requests, MPI_Status *statuses)
{
    MPI_Wait(first_active(requests), one(statuses));
}

static void by_test(MPI_Request *requests, MPI_Status *statuses)
{
    int done;
    MPI_Test(first_active(requests), &done, one(statuses));
}

static void by_waitall(MPI_Request *requests, MPI_Status *statuses)
{
    MPI_Waitall(SLOTS, requests, all(statuses));
}

static void by_testall(MPI_Request *requests, MPI_Status *statuses)
{
    int done;
    MPI_Testall(SLOTS, requests, &done, all(statuses));
}

static void by_waitany(MPI_Request *requests, MPI_Status *statuses)
{
    int which;
    MPI_Waitany(SLOTS, requests, &which, one(statuses));
}

static void by_testany(MPI_Request *requests, MPI_Status *statuses)
{
    int which, done;
    MPI_Testany(SLOTS, requests, &which, &done, one(statuses));
}

static void by_waitsome(MPI_Request *requests, MPI_Status *statuses)
{
    int count, which[SLOTS];
    MPI_Waitsome(SLOTS, requests, &count, which, all(statuses));
}

static void by_testsome(MPI_Request *requests, MPI_Status *statuses)
{
    int count, which[SLOTS];
    MPI_Testsome(SLOTS, requests, &count, which, all(statuses));
}

/* Looking at a finished request leaves it for the wait, and must not count it twice. */
static void by_looking_first(MPI_Request *requests, MPI_Status *statuses)
{
    int done;
    MPI_Request_get_status(*first_active(requests), &done, one(statuses));
    if (done)
        by_wait(requests, statuses);
}

/* Three messages of 1, 2 and 4 bytes, sent last first. Slot 0 stays null, so that a status's
 * position differs from its request's. */
static void complete_three(completer *complete, MPI_Status *statuses)
{
    MPI_Request requests[SLOTS] = {MPI_REQUEST_NULL};

    if (rank == 0) {
        for (int tag = SLOTS - 1; tag > 0; tag--)
            MPI_Send(out, 1 << (tag - 1), MPI_BYTE, 1, tag, WORLD);
        return;
    }
    for (int tag = 1; tag < SLOTS; tag++)
        MPI_Irecv(in[tag], ROOM, MPI_BYTE, MPI_ANY_SOURCE, tag, WORLD, &requests[tag]);
    while (active(requests))
        complete(requests, statuses);
}

static void completions(void)
{
    static completer *const completers[] = {by_wait,     by_test,     by_waitall,
                                            by_testall,  by_waitany,  by_testany,
                                            by_waitsome, by_testsome, by_looking_first};
    MPI_Status statuses[SLOTS];

    for (int i = 0; i < LENGTH(completers); i++) {
        complete_three(completers[i], statuses);
        complete_three(completers[i], NULL);
    }
}

/* Two receives are cancelled; a third, which may reuse their handle, gets 9 bytes from a send
 * whose request is freed at once. */
static void cancelled(void)
{
    MPI_Request request;
    MPI_Status status;
    int was_cancelled;

    if (rank == 0) {
        MPI_Isend(out, 9, MPI_BYTE, 1, 0, WORLD, &request);
        MPI_Request_free(&request);
    } else {
        MPI_Irecv(in[0], ROOM, MPI_BYTE, 0, 1, WORLD, &request);
        MPI_Cancel(&request);
        MPI_Wait(&request, &status);
        MPI_Test_cancelled(&status, &was_cancelled);
        CHECK(was_cancelled);

        MPI_Irecv(in[0], ROOM, MPI_BYTE, MPI_ANY_SOURCE, 1, WORLD, &request);
        MPI_Cancel(&request);
        MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);

        MPI_Irecv(in[0], ROOM, MPI_BYTE, 0, 0, WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(WORLD);
}

/* A persistent receive is cancelled once, and then gets 6 bytes twice. Between those, a wait for
 * any of it finds nothing active. */
static void restarted(void)
{
    MPI_Request request;
    int which;

    if (rank == 0) {
        MPI_Barrier(WORLD);
        for (int i = 0; i < 2; i++)
            MPI_Send(out, 6, MPI_BYTE, 1, 0, WORLD);
        return;
    }
    MPI_Recv_init(in[0], ROOM, MPI_BYTE, MPI_ANY_SOURCE, 0, WORLD, &request);
    MPI_Start(&request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    for (int i = 0; i < 2; i++) {
        MPI_Start(&request);
        MPI_Waitany(1, &request, &which, MPI_STATUS_IGNORE);
        MPI_Waitany(1, &request, &which, MPI_STATUS_IGNORE);
        CHECK(which == MPI_UNDEFINED);
        MPI_Test(&request, &which, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
}

/* More requests at once than any small fixed table would hold. */
static void many(void)
{
    enum {
        MANY = 5000
    };
    static MPI_Request requests[MANY];
    static int rooms[MANY][2];

    for (int i = 0; i < MANY && rank == 1; i++)
        MPI_Irecv(rooms[i], 2, MPI_INT, 0, 0, WORLD, &requests[i]);
    MPI_Barrier(WORLD);
    for (int i = 0; i < MANY && rank == 0; i++)
        MPI_Isend(rooms[i], 1, MPI_INT, 1, 0, WORLD, &requests[i]);
    MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE);
}

static void show_error(const char *what, int code)
{
    int class;
    MPI_Error_class(code, &class);
    printf("rank %d: %s gives class %d\n", rank, what, class);
}

static void use_handler(MPI_Errhandler handler)
{
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
}

static int handler_calls;

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature */
static void count_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
    handler_calls++;
}

static void invalid_calls(void)
{
    MPI_Request request;

    show_error("a bad rank", MPI_Send(out, 1, MPI_BYTE, 1 << 20, 0, WORLD));
    show_error("a bad count", MPI_Send(out, -1, MPI_BYTE, 0, 0, WORLD));
    show_error("a bad type", MPI_Send(out, 1, MPI_DATATYPE_NULL, 0, 0, WORLD));
    show_error("a bad communicator", MPI_Send(out, 1, MPI_BYTE, 0, 0, MPI_COMM_NULL));
    show_error("a bad tag", MPI_Isend(out, 1, MPI_BYTE, 0, -7, WORLD, &request));
    show_error("a bad tag to receive", MPI_Irecv(in[0], 1, MPI_BYTE, 0, -7, WORLD, &request));
    show_error("a bad source", MPI_Recv(in[0], 1, MPI_BYTE, 1 << 20, 0, WORLD, MPI_STATUS_IGNORE));
    show_error("a bad root", MPI_Bcast(out, 1, MPI_BYTE, 1 << 20, WORLD));
    show_error("a bad operation", MPI_Allreduce(out, in[0], 1, MPI_INT, MPI_OP_NULL, WORLD));
    show_error("a barrier on nothing", MPI_Barrier(MPI_COMM_NULL));
}

static void truncations(void)
{
    MPI_Request request;
    MPI_Status status;

    use_handler(MPI_ERRORS_RETURN);
    if (rank == 0) {
        for (int i = 0; i < 3; i++)
            MPI_Send(out, 20, MPI_BYTE, 1, 0, WORLD);
        return;
    }
    show_error("truncation", MPI_Recv(in[0], 5, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE));
    MPI_Irecv(in[0], 5, MPI_BYTE, 0, 0, WORLD, &request);
    show_error("truncation in a wait", MPI_Waitall(1, &request, &status));
    show_error("its status", status.MPI_ERROR);
    MPI_Irecv(in[0], 5, MPI_BYTE, 0, 0, WORLD, &request);
    show_error("truncation with no status", MPI_Waitall(1, &request, MPI_STATUSES_IGNORE));
}

/* A tool that queried the bad handles itself would set the handler off more often. */
static void handled_errors(void)
{
    MPI_Errhandler counting;

    MPI_Comm_create_errhandler(count_error, &counting);
    use_handler(counting);
    invalid_calls();
    printf("rank %d: the handler ran %d times\n", rank, handler_calls);
}

static void returned_errors(void)
{
    use_handler(MPI_ERRORS_RETURN);
    invalid_calls();
}

static void null_pointers(void)
{
    use_handler(MPI_ERRORS_RETURN);
    show_error("no requests", MPI_Waitall(2, NULL, MPI_STATUSES_IGNORE));
    show_error("a wait for nothing", MPI_Wait(NULL, MPI_STATUS_IGNORE));
    show_error("freeing nothing", MPI_Request_free(NULL));
    show_error("starting nothing", MPI_Start(NULL));
    show_error("no place for a request", MPI_Isend(out, 1, MPI_BYTE, 0, 0, WORLD, NULL));
}

/* Open MPI keeps the handles of sends apart, so later receives crowd these out of a table. */
static void finished_sends(void)
{
    MPI_Request requests[ROOM];
    for (int i = 0; i < ROOM; i++)
        MPI_Issend(out, 0, MPI_BYTE, rank, 0, WORLD, &requests[i]);
    for (int i = 0; i < ROOM; i++)
        MPI_Recv(in[0], 0, MPI_BYTE, rank, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Waitall(ROOM, requests, MPI_STATUSES_IGNORE);
}

/* The same few call sites, whose communicator, type, count and peer keep changing under handles
 * that are used again. In the reversed communicator, rank 0 is the world's rank 1. */
static void changing(void)
{
    for (int round = 0; round < 12; round++) {
        MPI_Comm comm;
        MPI_Datatype type;
        int own;
        MPI_Comm_split(WORLD, 0, round / 2 % 2 ? -rank : rank, &comm);
        MPI_Comm_rank(comm, &own);
        for (int size = 1; size <= 2; size++) {
            MPI_Type_contiguous(size + round % 2, MPI_BYTE, &type);
            MPI_Type_commit(&type);
            for (int i = 0; i < 9; i++) {
                int peers[] = {1 - own, own, MPI_PROC_NULL}, peer = peers[i % 3];
                MPI_Request requests[2];
                MPI_Irecv(in[0], 3, type, peer, 0, comm, &requests[0]);
                MPI_Isend(out, i / 3, type, peer, 0, comm, &requests[1]);
                MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
                MPI_Sendrecv(out, i / 3, type, peers[0], 0, in[0], 3, type, peers[0], 0, comm,
                             MPI_STATUS_IGNORE);
            }
            MPI_Type_free(&type);
        }
        MPI_Comm_free(&comm);
    }
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"completions", completions},
        {"cancelled", cancelled},
        {"restarted", restarted},
        {"many", many},
        {"finished-sends", finished_sends},
        {"changing", changing},
        {"errors", returned_errors},
        {"handler", handled_errors},
        {"truncations", truncations},
        {"null-pointers", null_pointers},
        {0},
    };
    return run_modes(argc, argv, modes);
}
