/* The made-up solver, whose every figure is known: synthetic.h describes it. */
#include "base/memory.h"
#include "synthetic/node.h"

enum {
    SITE_INIT = 1,
    SITE_HALO,
    SITE_ALLREDUCE,
    SITE_BCAST,
    SITE_FINALIZE
};
enum {
    REGION_SOLVE = 1,
    REGION_HALO
};

static void add_definitions(struct node *node)
{
    static const struct site_row sites[] = {
        {SITE_INIT, "MPI_Init", FAMILY_STARTUP, 1},
        {SITE_HALO, "MPI_Sendrecv", FAMILY_SENDRECV, 2},
        {SITE_ALLREDUCE, "MPI_Allreduce", FAMILY_ALL_TO_ALL, 3},
        {SITE_BCAST, "MPI_Bcast", FAMILY_FROM_ROOT, 4},
        {SITE_FINALIZE, "MPI_Finalize", FAMILY_STARTUP, 5},
    };
    static const char *const functions[] = {"main", "trade_faces", "residual", "next_step", "main"};
    struct frame_writer *writer = node->writer;
    node_describe(node, 1);
    if (!node->number)
        frame_writer_add(writer, &fact_table,
                         &(struct fact_row){0, "command", "solver (synthetic)"});
    for (uint32_t i = 0; i < COUNT_OF(sites); i++) {
        frame_writer_add(writer, &symbol_table,
                         &(struct symbol_row){i + 1, "/opt/solver", 4096 + 256 * i, functions[i],
                                              "solver.c", 10 * (i + 1)});
        frame_writer_add(writer, &site_table, &sites[i]);
    }
    frame_writer_add(writer, &region_table, &(struct region_row){REGION_SOLVE, 0, "solve"});
    frame_writer_add(writer, &region_table,
                     &(struct region_row){REGION_HALO, REGION_SOLVE, "halo"});
}

static void add_start(struct node *node, int32_t rank)
{
    uint32_t process = process_of(node, rank);
    node_add_process(node, rank, false);
    node_add_comms(node, rank);
    node_add_call(node,
                  (struct call_row){process, 0, SITE_INIT, 0, 1, ns_of(SYNTHETIC_INIT_SECONDS)}, 0);
}

static void add_halo(struct node *node, int32_t rank)
{
    uint32_t process = process_of(node, rank);
    uint64_t count = (uint64_t)node->run->rate, bytes = count * SYNTHETIC_FACE_BYTES;
    uint64_t ns = ns_of(SYNTHETIC_HALO_SHARE);
    node_add_call(node,
                  (struct call_row){process, 0, SITE_HALO, REGION_HALO, FACES * count, ns,
                                    FACES * bytes, FACES * bytes},
                  SYNTHETIC_FACE_BYTES);
    for (int face = 0; face < FACES; face++)
        frame_writer_add(node->writer, &peer_table,
                         &(struct peer_row){process, REGION_HALO, PEER_POINT_TO_POINT,
                                            node_neighbour(node, rank, face), count, bytes,
                                            ns / 2 / FACES, count, bytes, ns / 2 / FACES});
    frame_writer_add(node->writer, &region_time_table,
                     &(struct region_time_row){process, REGION_HALO, count, ns});
    frame_writer_add(node->writer, &region_time_table,
                     &(struct region_time_row){process, REGION_SOLVE, count, ns_of(1)});
}

/* `end` and `length` are in iterations. Returns the call's nanoseconds. */
static uint64_t add_instance(struct node *node, struct instance_row row, double end, double length)
{
    double period = 1.0 / node->run->rate;
    row.region = REGION_SOLVE;
    row.comm = COMM_WORLD;
    row.level = node_level(end * period, 2.0 * node->run->rate);
    row.began = clock_at(node, SYNTHETIC_INIT_SECONDS + (end - length) * period);
    row.ns = ns_of(length * period);
    if (instance_level(row.sequence) >= row.level)
        frame_writer_add(node->writer, &instance_table, &row);
    return row.ns;
}

static void add_collectives(struct node *node, int32_t rank, int32_t second)
{
    const struct synthetic *run = node->run;
    uint32_t process = process_of(node, rank);
    uint64_t count = (uint64_t)run->rate, bytes = count * SCALAR_BYTES, reducing = 0, casting = 0;
    for (int64_t i = (int64_t)second * run->rate; i < (int64_t)(second + 1) * run->rate; i++) {
        struct instance_row reduce = {process, SITE_ALLREDUCE, .sequence = (uint32_t)(2 * i),
                                      .root = PEER_NONE};
        struct instance_row cast = {process, SITE_BCAST, .sequence = (uint32_t)(2 * i + 1)};
        double end = (double)(i + 1), transfer = SYNTHETIC_TRANSFER_SHARE;
        reducing += add_instance(node, reduce, end - transfer - SYNTHETIC_DECIDE_SHARE,
                                 transfer + node_wait(node, rank, i));
        casting += add_instance(node, cast, end, transfer + (rank ? SYNTHETIC_DECIDE_SHARE : 0));
    }
    uint64_t sent = rank ? 0 : bytes;
    node_add_call(
        node,
        (struct call_row){process, 0, SITE_ALLREDUCE, REGION_SOLVE, count, reducing, bytes, bytes},
        SCALAR_BYTES);
    node_add_call(
        node,
        (struct call_row){process, 0, SITE_BCAST, REGION_SOLVE, count, casting, sent, bytes - sent},
        SCALAR_BYTES);
    frame_writer_add(node->writer, &collective_table,
                     &(struct collective_row){process, REGION_SOLVE, COMM_WORLD, "MPI_Allreduce",
                                              PEER_NONE, count, reducing, bytes, bytes});
    frame_writer_add(node->writer, &collective_table,
                     &(struct collective_row){process, REGION_SOLVE, COMM_WORLD, "MPI_Bcast", 0,
                                              count, casting, sent, bytes - sent});
}

static void add_second(struct node *node, int32_t rank, int32_t second)
{
    uint32_t process = process_of(node, rank);
    int64_t resident = (INT64_C(512) << 20) + 4096 * (rank % 64);
    add_halo(node, rank);
    add_collectives(node, rank, second);
    frame_writer_add(node->writer, &usage_table,
                     &(struct usage_row){process, 980000000, 10000000, 10000000, 3, resident,
                                         2 * resident, resident, 1});
    frame_writer_add(node->writer, &activity_table,
                     &(struct activity_row){process, 0, SITE_BCAST, .comm = COMM_WORLD});
}

static void add_end(struct node *node, int32_t rank)
{
    uint32_t process = process_of(node, rank);
    node_add_process(node, rank, true);
    if (!node->run->killed)
        node_add_call(
            node,
            (struct call_row){process, 0, SITE_FINALIZE, 0, 1, ns_of(SYNTHETIC_FINALIZE_SECONDS)},
            0);
    else
        node_add_stuck(node, rank, SITE_ALLREDUCE);
}

int solver_write(struct node *node, struct error *err)
{
    int32_t after = node->first + node->count;
    double time = SYNTHETIC_INIT_SECONDS;
    add_definitions(node);
    for (int32_t rank = node->first; rank < after; rank++)
        add_start(node, rank);
    for (int32_t second = 0; second < node->run->seconds; second++) {
        if (node_write_frame(node, time + second, err) != 0)
            return -1;
        for (int32_t rank = node->first; rank < after; rank++)
            add_second(node, rank, second);
    }
    time += node->run->seconds;
    if (node_write_frame(node, time, err) != 0)
        return -1;
    for (int32_t rank = node->first; rank < after; rank++)
        add_end(node, rank);
    frame_writer_add(node->writer, &end_table,
                     &(struct end_row){node->run->killed ? "SIGTERM" : "finished"});
    return node_write_frame(
        node, time + (node->run->killed ? STUCK_SECONDS : SYNTHETIC_FINALIZE_SECONDS), err);
}
