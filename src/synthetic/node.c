/* The rows that every made-up program writes. */
#include "synthetic/node.h"

#include "record/ageing.h"
#include "record/live.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

int node_write_frame(struct node *node, double seconds, struct error *err)
{
    struct buffer frame = {0};
    int status = frame_writer_finish(node->writer, clock_at(node, seconds), &frame, err);
    if (status == 0 && fwrite(frame.data, 1, frame.length, node->file) != frame.length)
        status = error_system(err, errno, "cannot write the file of %s", node->host);
    free(frame.data);
    return status;
}

void node_describe(struct node *node, int32_t interval_seconds)
{
    frame_writer_add(node->writer, &node_table,
                     &(struct node_row){node->host, node->host, "synthetic", "synthetic",
                                        clock_at(node, 0), ns_of(interval_seconds),
                                        node->run->per_node, INT64_C(256) << 30});
}

void node_add_process(struct node *node, int32_t rank, bool ended)
{
    char cpus[16];
    snprintf(cpus, sizeof cpus, "%d", rank - node->first);
    struct process_row row = {
        .process = process_of(node, rank),
        .pid = pid_of(node, rank),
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

void node_add_comms(struct node *node, int32_t rank)
{
    uint32_t process = process_of(node, rank);
    char extents[48];
    snprintf(extents, sizeof extents, "%dx%dx%d", node->extents[0], node->extents[1],
             node->extents[2]);
    frame_writer_add(node->writer, &comm_table,
                     &(struct comm_row){process, COMM_WORLD, 0, rank, node->run->ranks, 0, "", 0,
                                        "MPI_Init", "MPI_COMM_WORLD"});
    frame_writer_add(node->writer, &comm_table,
                     &(struct comm_row){process, COMM_WORLD + 1, COMM_WORLD, rank, node->run->ranks,
                                        0, extents, 7, "MPI_Cart_create", ""});
}

void node_add_call(struct node *node, struct call_row row, uint64_t message_bytes)
{
    frame_writer_add(node->writer, &call_table, &row);
    if (message_bytes)
        frame_writer_add(node->writer, &size_table,
                         &(struct size_row){row.process, row.site, row.region,
                                            size_bucket(message_bytes), row.count});
}

void node_add_stuck(struct node *node, int32_t rank, uint32_t site)
{
    if (rank + 1 < node->run->ranks)
        frame_writer_add(node->writer, &activity_table,
                         &(struct activity_row){process_of(node, rank), 0, site, 1,
                                                ns_of(STUCK_SECONDS), COMM_WORLD});
}

int32_t node_neighbour(const struct node *node, int32_t rank, int face)
{
    const int32_t *extents = node->extents;
    int32_t stride = 1, extent = extents[face / 2];
    for (int axis = 2; axis > face / 2; axis--)
        stride *= extents[axis];
    int32_t at = rank / stride % extent;
    return rank + ((at + (face % 2 ? 1 : extent - 1)) % extent - at) * stride;
}

double node_wait(const struct node *node, int32_t rank, int64_t iteration)
{
    const struct synthetic *run = node->run;
    if (rank == (run->late_rank == SYNTHETIC_TURNS ? iteration % run->ranks : run->late_rank))
        return 0;
    double chance = (double)hash_combine((uint64_t)rank, (uint64_t)iteration) / 0x1p64;
    return run->imbalance * (1 - run->jitter * chance);
}

uint32_t node_level(double seconds, double collectives_a_second)
{
    double kept = recording_instance_rate((int64_t)ns_of(seconds));
    uint32_t level = 0;
    while (collectives_a_second / (double)(UINT64_C(1) << level) > M_SQRT2 * kept)
        level++;
    return level;
}
