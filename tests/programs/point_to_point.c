/* Point-to-point traffic in every mode. Unless a mode says otherwise, rank 0 sends to rank 1. */
#include "modes.h"

#include <pthread.h>

enum {
    ROOM = 1000
}; /* every receive has more room than its message needs */

static char out[ROOM], in[ROOM];

static void send_bytes(int bytes, int to)
{
    MPI_Send(out, bytes, MPI_BYTE, to, 0, WORLD);
}

static void receive_from(int from)
{
    MPI_Recv(in, ROOM, MPI_BYTE, from, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
}

static void attach_buffer(void)
{
    static char buffer[8 * (ROOM + MPI_BSEND_OVERHEAD)];
    MPI_Buffer_attach(buffer, sizeof buffer);
}

/* Ready sends need their receives posted first. */
static void receive_posted(int messages)
{
    static char rooms[16][ROOM];
    MPI_Request requests[LENGTH(rooms)];

    for (int i = 0; i < messages; i++)
        MPI_Irecv(rooms[i], ROOM, MPI_BYTE, 0, 0, WORLD, &requests[i]);
    MPI_Barrier(WORLD);
    MPI_Waitall(messages, requests, MPI_STATUSES_IGNORE);
}

static void send_modes(void)
{
    MPI_Request requests[4];

    if (rank == 1) {
        receive_posted(8);
        return;
    }
    attach_buffer();
    MPI_Barrier(WORLD);
    MPI_Send(out, 1, MPI_BYTE, 1, 0, WORLD);
    MPI_Ssend(out, 1, MPI_SHORT, 1, 0, WORLD);
    MPI_Bsend(out, 1, MPI_INT, 1, 0, WORLD);
    MPI_Rsend(out, 1, MPI_DOUBLE, 1, 0, WORLD);
    MPI_Isend(out, 16, MPI_BYTE, 1, 0, WORLD, &requests[0]);
    MPI_Issend(out, 16, MPI_SHORT, 1, 0, WORLD, &requests[1]);
    MPI_Ibsend(out, 16, MPI_INT, 1, 0, WORLD, &requests[2]);
    MPI_Irsend(out, 16, MPI_DOUBLE, 1, 0, WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void exchanges(void)
{
    int other = 1 - rank;
    MPI_Status status;

    MPI_Sendrecv(out, 10 + rank, MPI_BYTE, other, 7, in, ROOM, MPI_BYTE, MPI_ANY_SOURCE,
                 MPI_ANY_TAG, WORLD, &status);
    CHECK(status.MPI_SOURCE == other && status.MPI_TAG == 7);
    MPI_Sendrecv_replace(in, 25, MPI_INT, other, 0, other, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(out, 3, MPI_BYTE, rank, 0, in, ROOM, MPI_BYTE, rank, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(out, 0, MPI_BYTE, other, 0, in, 0, MPI_BYTE, other, 0, WORLD, MPI_STATUS_IGNORE);
}

static void probes(void)
{
    MPI_Message message;
    MPI_Request request;
    MPI_Status status;
    int found = 0;

    if (rank == 0) {
        for (int bytes = 10; bytes <= 40; bytes += 10)
            send_bytes(bytes, 1);
        return;
    }
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    receive_from(status.MPI_SOURCE);
    while (!found)
        MPI_Iprobe(0, 0, WORLD, &found, MPI_STATUS_IGNORE);
    receive_from(0);

    MPI_Mprobe(MPI_ANY_SOURCE, 0, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, ROOM, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    for (found = 0; !found;)
        MPI_Improbe(MPI_ANY_SOURCE, 0, WORLD, &found, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(in, ROOM, MPI_BYTE, &message, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, ROOM, MPI_BYTE, &message, MPI_STATUS_IGNORE);
}

static void persistent_modes(void)
{
    enum {
        ROUNDS = 3
    };
    MPI_Request requests[4], never_started;

    if (rank == 1) {
        for (int round = 0; round < ROUNDS; round++)
            receive_posted(4);
        return;
    }
    attach_buffer();
    MPI_Send_init(out, 1, MPI_BYTE, 1, 0, WORLD, &requests[0]);
    MPI_Ssend_init(out, 2, MPI_BYTE, 1, 0, WORLD, &requests[1]);
    MPI_Bsend_init(out, 4, MPI_BYTE, 1, 0, WORLD, &requests[2]);
    MPI_Rsend_init(out, 8, MPI_BYTE, 1, 0, WORLD, &requests[3]);
    MPI_Send_init(out, 500, MPI_BYTE, 1, 0, WORLD, &never_started);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Barrier(WORLD);
        for (int i = 0; i < 4; i++)
            MPI_Start(&requests[i]);
        MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    }
    for (int i = 0; i < 4; i++)
        MPI_Request_free(&requests[i]);
    MPI_Request_free(&never_started);
}

/* A line of ranks with open ends: 24 bytes to the right and 16 to the left, 100 times. */
static void halo(void)
{
    int left = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    int right = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;
    MPI_Request requests[4];

    MPI_Recv_init(in, ROOM / 2, MPI_BYTE, left, 0, WORLD, &requests[0]);
    MPI_Recv_init(in + ROOM / 2, ROOM / 2, MPI_BYTE, right, 0, WORLD, &requests[1]);
    MPI_Send_init(out, 24, MPI_BYTE, right, 0, WORLD, &requests[2]);
    MPI_Send_init(out, 16, MPI_BYTE, left, 0, WORLD, &requests[3]);
    for (int step = 0; step < 100; step++) {
        MPI_Startall(4, requests);
        MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE); /* inactive by now, so nothing arrives */
    for (int i = 0; i < 4; i++)
        MPI_Request_free(&requests[i]);

    MPI_Send(out, 5, MPI_BYTE, MPI_PROC_NULL, 0, WORLD);
    receive_from(MPI_PROC_NULL);
}

/* Every other rank sends to rank 0, which is never told from whom. */
static void any_source(void)
{
    if (rank > 0) {
        send_bytes(100 * rank, 0);
        MPI_Barrier(WORLD);
        send_bytes(rank, 0);
        return;
    }
    for (int i = 1; i < ranks; i++)
        receive_from(MPI_ANY_SOURCE);
    MPI_Barrier(WORLD);
    for (int i = 1; i < ranks; i++) {
        MPI_Request request;
        MPI_Irecv(in, ROOM, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
        MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
    }
}

/* Each type is freed before the next is made, so the library hands out the same handle again. */
static void datatypes(void)
{
    for (int blocks = 1; blocks <= 4; blocks++) {
        MPI_Datatype strided;
        MPI_Request request;

        MPI_Type_vector(blocks, 1, 3, MPI_DOUBLE, &strided);
        MPI_Type_commit(&strided);
        if (rank == 0)
            MPI_Isend(out, 2, strided, 1, 0, WORLD, &request);
        else
            MPI_Irecv(in, 5, strided, 0, 0, WORLD, &request);
        MPI_Type_free(&strided);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }

    /* Three ints do not fill a whole element of this type. */
    MPI_Datatype quad;
    MPI_Type_contiguous(4, MPI_INT, &quad);
    MPI_Type_commit(&quad);
    if (rank == 0)
        MPI_Send(out, 3, MPI_INT, 1, 0, WORLD);
    else
        MPI_Recv(in, 2, quad, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&quad);
}

static void *exchange_in_thread(void *tag)
{
    double value = 0;

    for (int i = 0; i < 1000; i++) {
        MPI_Request request;
        if (rank == 0) {
            MPI_Send(&value, 1, MPI_DOUBLE, 1, *(int *)tag, WORLD);
        } else {
            MPI_Irecv(&value, 1, MPI_DOUBLE, 0, *(int *)tag, WORLD, &request);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        }
    }
    return NULL;
}

static void threads(void)
{
    pthread_t workers[2];
    int tags[] = {0, 1};

    for (int i = 0; i < 2; i++)
        CHECK(pthread_create(&workers[i], NULL, exchange_in_thread, &tags[i]) == 0);
    for (int i = 0; i < 2; i++)
        pthread_join(workers[i], NULL);
}

static void *post_receive(void *request)
{
    MPI_Irecv(in, ROOM, MPI_BYTE, MPI_ANY_SOURCE, 0, WORLD, request);
    return NULL;
}

/* Many short-lived threads each post a receive, which the main thread completes. */
static void threads_hand_over(void)
{
    for (int i = 0; i < 300; i++) {
        pthread_t worker;
        MPI_Request request;

        if (rank == 0) {
            send_bytes(7, 1);
            continue;
        }
        CHECK(pthread_create(&worker, NULL, post_receive, &request) == 0);
        pthread_join(worker, NULL);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

static int exchange_on_delete(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    return MPI_Sendrecv_replace(in, 12, MPI_BYTE, 1 - rank, 0, 1 - rank, 0, WORLD,
                                MPI_STATUS_IGNORE);
}

/* Libraries tidy up this way: MPI_Finalize calls back, and the callback communicates. */
static void callback_in_finalize(void)
{
    int key;

    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, exchange_on_delete, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

#if MPI_VERSION >= 4
static void large_counts(void)
{
    MPI_Request request;

    if (rank == 0) {
        MPI_Send_c(out, 5, MPI_INT, 1, 0, WORLD);
        MPI_Isend_c(out, 7, MPI_INT, 1, 0, WORLD, &request);
    } else {
        MPI_Recv_c(in, ROOM / 4, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Irecv_c(in, ROOM / 4, MPI_INT, 0, 0, WORLD, &request);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Sendrecv_c(out, 1, MPI_INT, 1 - rank, 0, in, 9, MPI_INT, 1 - rank, 0, WORLD,
                   MPI_STATUS_IGNORE);
}

static void nonblocking_exchanges(void)
{
    MPI_Request request;

    MPI_Isendrecv(out, 30, MPI_BYTE, 1 - rank, 0, in, 30, MPI_BYTE, 1 - rank, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Isendrecv_replace(in, 50, MPI_BYTE, 1 - rank, 0, 1 - rank, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Four partitions of five ints, three times. */
static void partitioned(void)
{
    MPI_Request request;
    int last[] = {3};

    if (rank == 0)
        MPI_Psend_init(out, 4, 5, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(in, 4, 5, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &request);
    for (int round = 0; round < 3; round++) {
        MPI_Start(&request);
        if (rank == 0) {
            MPI_Pready(0, request);
            MPI_Pready_range(1, 2, request);
            MPI_Pready_list(1, last, request);
        }
        for (int arrived = rank == 0; !arrived;)
            MPI_Parrived(request, 0, &arrived);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
}
#endif

/* 2^31 + 2^20 bytes. The blocks overlap, so each buffer is just one of them. */
static void huge(void)
{
    enum {
        BLOCK = 1 << 20,
        BLOCKS = 2049
    };
    static char block[BLOCK];
    MPI_Datatype contiguous, overlapping;

    MPI_Type_contiguous(BLOCK, MPI_BYTE, &contiguous);
    MPI_Type_create_resized(contiguous, 0, 0, &overlapping);
    MPI_Type_commit(&overlapping);
    if (rank == 0)
        MPI_Send(block, BLOCKS, overlapping, 1, 0, WORLD);
    else
        MPI_Recv(block, BLOCKS, overlapping, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"send-modes", send_modes},
        {"exchanges", exchanges},
        {"probes", probes},
        {"persistent", persistent_modes},
        {"halo", halo},
        {"any-source", any_source},
        {"datatypes", datatypes},
        {"threads", threads},
        {"threads-hand-over", threads_hand_over},
        {"huge", huge},
        {"callback", callback_in_finalize},
#if MPI_VERSION >= 4
        {"large-counts", large_counts},
        {"nonblocking-exchanges", nonblocking_exchanges},
        {"partitioned", partitioned},
#endif
        {0},
    };
    return run_modes(argc, argv, modes);
}
