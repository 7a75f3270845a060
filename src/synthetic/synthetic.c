/* Writes a made-up run through the real frame writer. */
#include "synthetic/synthetic.h"

#include "base/limits.h"
#include "base/memory.h"
#include "record/live.h"
#include "record/live_mpi.h"
#include "record/rows.h"
#include "record/rows_mpi.h"
#include "record/run_folder.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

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
enum {
    FACES = 6,
    SCALAR_BYTES = 8
};

#define STUCK_SECONDS 0.5

struct node {
    const struct synthetic *run;
    int32_t number, first, count;
    int32_t extents[3];
    uint32_t level;
    char host[32];
    struct frame_writer *writer;
    FILE *file;
};

static uint64_t ns_of(double seconds)
{
    return (uint64_t)llround(seconds * 1e9);
}

static int64_t clock_at(const struct node *node, double seconds)
{
    double ahead = node->number * (node->run->clock_offset + node->run->clock_drift * seconds);
    return SYNTHETIC_START + llround((seconds + ahead) * 1e9);
}

static uint32_t process_of(const struct node *node, int32_t rank)
{
    return (uint32_t)(rank - node->first + 1);
}

/* As near a cube as the count allows; slowest axis first. */
static void choose_extents(int32_t ranks, int32_t extents[3])
{
    for (int axis = 0; axis < 3; axis++) {
        int32_t extent = (int32_t)(pow(ranks, 1.0 / (3 - axis)) + 1e-6);
        while (ranks % extent)
            extent--;
        extents[axis] = extent;
        ranks /= extent;
    }
}

static int32_t neighbour(const int32_t extents[3], int32_t rank, int face)
{
    int32_t stride = 1, extent = extents[face / 2];
    for (int axis = 2; axis > face / 2; axis--)
        stride *= extents[axis];
    int32_t at = rank / stride % extent;
    return rank + ((at + (face % 2 ? 1 : extent - 1)) % extent - at) * stride;
}

static void add_process(struct node *node, int32_t rank, bool ended)
{
    char cpus[16];
    snprintf(cpus, sizeof cpus, "%d", rank - node->first);
    struct process_row row = {
        .process = process_of(node, rank),
        .pid = 1000 + rank - node->first,
        .identity = LIVE_MPI,
        .world = 1,
        .rank = rank,
        .ranks = node->run->ranks,
        .started = clock_at(node, 0),
        .init_began = clock_at(node, 0),
        .init_ended = clock_at(node, SYNTHETIC_INIT_SECONDS),
        .library = "synthetic MPI",
        .executable = "/opt/solver",
        .command = "solver",
        .cpus = cpus,
    };
    double end = SYNTHETIC_INIT_SECONDS + node->run->seconds;
    if (ended && node->run->killed) {
        row.ended = clock_at(node, end + STUCK_SECONDS);
    } else if (ended) {
        row.finalize_began = clock_at(node, end);
        row.finalize_ended = row.exited = row.ended =
            clock_at(node, end + SYNTHETIC_FINALIZE_SECONDS);
    }
    frame_writer_add(node->writer, &process_table, &row);
}

static void add_call(struct node *node, struct call_row row, uint64_t message_bytes)
{
    frame_writer_add(node->writer, &call_table, &row);
    if (message_bytes)
        frame_writer_add(node->writer, &size_table,
                         &(struct size_row){row.process, row.site, row.region,
                                            size_bucket(message_bytes), row.count});
}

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
    frame_writer_add(writer, &node_table,
                     &(struct node_row){node->host, node->host, "synthetic", "synthetic",
                                        clock_at(node, 0), ns_of(1), node->run->per_node,
                                        INT64_C(256) << 30});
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
    char extents[48];
    snprintf(extents, sizeof extents, "%dx%dx%d", node->extents[0], node->extents[1],
             node->extents[2]);
    add_process(node, rank, false);
    frame_writer_add(node->writer, &comm_table,
                     &(struct comm_row){process, COMM_WORLD, 0, rank, node->run->ranks, 0, "", 0,
                                        "MPI_Init", "MPI_COMM_WORLD"});
    frame_writer_add(node->writer, &comm_table,
                     &(struct comm_row){process, COMM_WORLD + 1, COMM_WORLD, rank, node->run->ranks,
                                        0, extents, 7, "MPI_Cart_create", ""});
    add_call(node, (struct call_row){process, 0, SITE_INIT, 0, 1, ns_of(SYNTHETIC_INIT_SECONDS)},
             0);
}

static void add_halo(struct node *node, int32_t rank)
{
    uint32_t process = process_of(node, rank);
    uint64_t count = (uint64_t)node->run->rate, bytes = count * SYNTHETIC_FACE_BYTES;
    uint64_t ns = ns_of(SYNTHETIC_HALO_SHARE);
    add_call(node,
             (struct call_row){process, 0, SITE_HALO, REGION_HALO, FACES * count, ns, FACES * bytes,
                               FACES * bytes},
             SYNTHETIC_FACE_BYTES);
    for (int face = 0; face < FACES; face++)
        frame_writer_add(node->writer, &peer_table,
                         &(struct peer_row){process, REGION_HALO, PEER_POINT_TO_POINT,
                                            neighbour(node->extents, rank, face), count, bytes,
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
    row.level = node->level;
    row.began = clock_at(node, SYNTHETIC_INIT_SECONDS + (end - length) * period);
    row.ns = ns_of(length * period);
    if (instance_level(row.sequence) >= row.level)
        frame_writer_add(node->writer, &instance_table, &row);
    return row.ns;
}

static double allreduce_wait(const struct synthetic *run, int32_t rank, int64_t iteration)
{
    if (rank == (run->late_rank == SYNTHETIC_TURNS ? iteration % run->ranks : run->late_rank))
        return 0;
    double chance = (double)hash_combine((uint64_t)rank, (uint64_t)iteration) / 0x1p64;
    return run->imbalance * (1 - run->jitter * chance);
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
                                 transfer + allreduce_wait(run, rank, i));
        casting += add_instance(node, cast, end, transfer + (rank ? SYNTHETIC_DECIDE_SHARE : 0));
    }
    uint64_t sent = rank ? 0 : bytes;
    add_call(
        node,
        (struct call_row){process, 0, SITE_ALLREDUCE, REGION_SOLVE, count, reducing, bytes, bytes},
        SCALAR_BYTES);
    add_call(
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
    add_process(node, rank, true);
    if (!node->run->killed)
        add_call(
            node,
            (struct call_row){process, 0, SITE_FINALIZE, 0, 1, ns_of(SYNTHETIC_FINALIZE_SECONDS)},
            0);
    else if (rank + 1 < node->run->ranks)
        frame_writer_add(node->writer, &activity_table,
                         &(struct activity_row){process, 0, SITE_ALLREDUCE, 1, ns_of(STUCK_SECONDS),
                                                COMM_WORLD});
}

static int write_frame(struct node *node, double seconds, struct error *err)
{
    struct buffer frame = {0};
    int status = frame_writer_finish(node->writer, clock_at(node, seconds), &frame, err);
    if (status == 0 && fwrite(frame.data, 1, frame.length, node->file) != frame.length)
        status = error_system(err, errno, "cannot write the file of %s", node->host);
    free(frame.data);
    return status;
}

static int write_frames(struct node *node, struct error *err)
{
    int32_t after = node->first + node->count;
    double time = SYNTHETIC_INIT_SECONDS;
    add_definitions(node);
    for (int32_t rank = node->first; rank < after; rank++)
        add_start(node, rank);
    for (int32_t second = 0; second < node->run->seconds; second++) {
        if (write_frame(node, time + second, err) != 0)
            return -1;
        for (int32_t rank = node->first; rank < after; rank++)
            add_second(node, rank, second);
    }
    time += node->run->seconds;
    if (write_frame(node, time, err) != 0)
        return -1;
    for (int32_t rank = node->first; rank < after; rank++)
        add_end(node, rank);
    frame_writer_add(node->writer, &end_table,
                     &(struct end_row){node->run->killed ? "SIGTERM" : "finished"});
    return write_frame(
        node, time + (node->run->killed ? STUCK_SECONDS : SYNTHETIC_FINALIZE_SECONDS), err);
}

static int write_node(struct node *node, const char *folder, struct error *err)
{
    snprintf(node->host, sizeof node->host, "node%05d", node->number);
    char *path = run_folder_path(folder, node->host);
    node->file = fopen(path, "wxe");
    int status = node->file ? 0 : error_system(err, errno, "cannot create %s", path);
    if (node->file) {
        node->writer = frame_writer_create(hash_text(node->host));
        status = write_frames(node, err);
        frame_writer_destroy(node->writer);
        if (fclose(node->file) != 0 && status == 0)
            status = error_system(err, errno, "cannot write %s", path);
    }
    free(path);
    return status;
}

int synthetic_write(const struct synthetic *run, const char *folder, struct error *err)
{
    if (run->ranks < 1 || run->ranks > LIMIT_RANKS || run->per_node < 1 || run->seconds < 1 ||
        run->rate < 1)
        return error_set(err, "a run needs 1 to %d ranks, a node, a second and an iteration",
                         LIMIT_RANKS);
    if (run->late_rank < SYNTHETIC_TURNS || run->late_rank >= run->ranks)
        return error_set(err, "the late rank, %d, is not among the %d ranks", run->late_rank,
                         run->ranks);
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return error_system(err, errno, "cannot create %s", folder);
    struct node node = {.run = run};
    choose_extents(run->ranks, node.extents);
    while (INT64_C(2) * run->rate >> node.level > LIVE_INSTANCE_RATE)
        node.level++;
    for (; node.first < run->ranks; node.first += node.count, node.number++) {
        node.count =
            run->ranks - node.first < run->per_node ? run->ranks - node.first : run->per_node;
        if (write_node(&node, folder, err) != 0)
            return -1;
    }
    return 0;
}
