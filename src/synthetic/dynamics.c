/* The made-up molecular dynamics. Its numbers of sites, rows and frames are those of a recording of
 * LAMMPS: a long set-up and summing-up, 16 sites in the loop, and a frame for each rank's end. */
#include "base/memory.h"
#include "record/ageing.h"
#include "record/rows_samples.h"
#include "synthetic/system.h"

#include <string.h>

enum phase {
    SETTING_UP,
    LOOPING,
    SUMMING_UP
};

/* `sites` places in one function that make the same call. */
struct group {
    enum phase phase;
    const char *call, *function;
    enum call_family family;
    uint32_t sites;
    uint32_t calls; /* at each; in the loop, in ten iterations */
    uint32_t bytes;
};

static const struct group groups[] = {
    {LOOPING, "MPI_Allreduce", "Neighbours::check", FAMILY_ALL_TO_ALL, 1, 10, 4},
    {LOOPING, "MPI_Allreduce", "Thermo::compute", FAMILY_ALL_TO_ALL, 1, 4, SCALAR_BYTES},
    {LOOPING, "MPI_Sendrecv", "Bricks::borders", FAMILY_SENDRECV, 2, 12, 4},
    {LOOPING, "MPI_Irecv", "Bricks::trade", FAMILY_RECEIVE, 4, 30, 72000},
    {LOOPING, "MPI_Send", "Bricks::trade", FAMILY_SEND, 4, 30, 72000},
    {LOOPING, "MPI_Wait", "Bricks::trade", FAMILY_COMPLETION, 4, 30, 0},
    {SETTING_UP, "MPI_Init", "main", FAMILY_STARTUP, 1, 1, 0},
    {SETTING_UP, "MPI_Bcast", "Input::read", FAMILY_FROM_ROOT, 3, 10, 24},
    {SETTING_UP, "MPI_Cart_create", "Grid::map", FAMILY_COMMUNICATOR, 1, 1, 0},
    {SETTING_UP, "MPI_Comm_free", "Grid::map", FAMILY_COMMUNICATOR, 1, 1, 0},
    {SETTING_UP, "MPI_Barrier", "Atoms::create", FAMILY_ALL_TO_ALL, 2, 1, 0},
    {SETTING_UP, "MPI_Scan", "Atoms::number", FAMILY_PREFIX, 1, 1, SCALAR_BYTES},
    {SETTING_UP, "MPI_Allreduce", "Atoms::create", FAMILY_ALL_TO_ALL, 13, 1, SCALAR_BYTES},
    {SUMMING_UP, "MPI_Allreduce", "Finish::statistics", FAMILY_ALL_TO_ALL, 15, 3, SCALAR_BYTES},
    {SUMMING_UP, "MPI_Reduce", "Finish::memory", FAMILY_TO_ROOT, 3, 2, SCALAR_BYTES},
    {SUMMING_UP, "MPI_Barrier", "main", FAMILY_ALL_TO_ALL, 2, 1, 0},
    {SUMMING_UP, "MPI_Finalize", "main", FAMILY_STARTUP, 1, 1, 0},
};

enum {
    SITE_CHECK = 1, /* the first group's, where the late rank is waited for */
    MOST_SITES = 64,
    FIRST_FUNCTION = MOST_SITES + 1,
    CHECKPOINT_SECONDS = 600,
};

#define EDGE_SECONDS 0.02 /* of the set-up and of the summing-up */
#define TRANSFER_NS 12000
#define COLLECTIVES_AN_ITERATION 1.4

/* What one rank does in one phase or interval. */
struct turn {
    int32_t rank;
    enum phase phase;
    struct stretch stretch;
    int64_t iteration, iterations;
    uint32_t sequence; /* of its next blocking collective */
    uint64_t mpi_ns;
    struct collective_row collectives[MOST_SITES];
    size_t collective_count;
};

static bool is_collective(const struct group *group)
{
    return group->family >= FAMILY_ALL_TO_ALL && group->family <= FAMILY_PREFIX;
}

static int32_t root_of(const struct group *group)
{
    return group->family == FAMILY_FROM_ROOT || group->family == FAMILY_TO_ROOT ? 0 : PEER_NONE;
}

static uint64_t calls_in(const struct turn *turn, const struct group *group)
{
    if (group->phase != turn->phase)
        return 0;
    if (group->phase != LOOPING)
        return group->calls;
    return (uint64_t)((turn->iteration + turn->iterations) * group->calls / 10 -
                      turn->iteration * group->calls / 10);
}

static void add_definitions(struct node *node)
{
    node_describe(node, 1);
    if (!node->number)
        frame_writer_add(node->writer, &fact_table,
                         &(struct fact_row){0, "command", "dynamics (synthetic)"});
    uint32_t site = 1;
    for (const struct group *group = groups; group < groups + COUNT_OF(groups); group++) {
        for (uint32_t i = 0; i < group->sites; i++, site++) {
            frame_writer_add(node->writer, &symbol_table,
                             &(struct symbol_row){site, "/opt/lib/libdynamics.so.0", 0x3b7 * site,
                                                  group->function, "dynamics.cpp", 23 * site});
            frame_writer_add(node->writer, &site_table,
                             &(struct site_row){site, group->call, group->family, site});
        }
    }
    for (int32_t rank = node->first; rank < node->first + node->count; rank++)
        node_add_process(node, rank, false);
    system_describe(node, FIRST_FUNCTION);
}

/* All ranks leave within some microseconds of one another. Returns the calls' nanoseconds. */
static uint64_t add_instances(struct node *node, struct turn *turn, const struct group *group,
                              uint32_t site, uint64_t count)
{
    struct instance_row row = {
        process_of(node, turn->rank), site, 0, COMM_WORLD, 0, 0, root_of(group)};
    if (turn->phase == LOOPING)
        row.level = node_level(turn->stretch.from, node->run->rate * COLLECTIVES_AN_ITERATION);
    double period = turn->stretch.seconds / (double)count;
    uint64_t total = 0;
    for (uint64_t i = 0; i < count; i++) {
        double end = turn->stretch.from + period * ((double)i + 1 - (double)site / MOST_SITES / 50);
        double wait = site == SITE_CHECK
                          ? period * node_wait(node, turn->rank, turn->iteration + (int64_t)i)
                          : 1e-4 * node_random(node);
        row.sequence = turn->sequence++;
        row.ns = ns_of(wait) + node_about(node, TRANSFER_NS, 0.2);
        row.began = clock_at(node, end - wait) - TRANSFER_NS;
        if (!row.level || instance_level(row.sequence) >= row.level)
            frame_writer_add(node->writer, &instance_table, &row);
        total += row.ns;
    }
    return total;
}

static void count_collective(struct turn *turn, const struct group *group,
                             const struct call_row *call)
{
    struct collective_row *row = turn->collectives, *end = row + turn->collective_count;
    while (row < end && strcmp(row->call, group->call) != 0)
        row++;
    if (row == end) {
        *row = (struct collective_row){call->process, 0, COMM_WORLD, group->call, root_of(group)};
        turn->collective_count++;
    }
    row->count += call->count;
    row->ns += call->ns;
    row->bytes_sent += call->bytes_sent;
    row->bytes_received += call->bytes_received;
}

/* Atoms move, so the messages of one site fall into two buckets. */
static void add_faces(struct node *node, struct call_row row, uint32_t bytes)
{
    uint64_t smaller = node_about(node, (double)row.count / 5, 0.5);
    unsigned bucket = size_bucket(bytes);
    node_add_call(node, row, 0);
    frame_writer_add(node->writer, &size_table,
                     &(struct size_row){row.process, row.site, 0, bucket - 1, smaller});
    frame_writer_add(node->writer, &size_table,
                     &(struct size_row){row.process, row.site, 0, bucket, row.count - smaller});
}

static void add_site(struct node *node, struct turn *turn, const struct group *group, uint32_t site,
                     struct peer_row *peers)
{
    uint64_t count = calls_in(turn, group), bytes = count * group->bytes;
    struct call_row row = {process_of(node, turn->rank), 0, site, 0, count, 0, bytes, bytes};
    bool sends = group->family == FAMILY_SEND, receives = group->family == FAMILY_RECEIVE;
    if (group->family == FAMILY_STARTUP) {
        row.ns =
            ns_of(turn->phase == SETTING_UP ? SYNTHETIC_INIT_SECONDS : SYNTHETIC_FINALIZE_SECONDS);
    } else if (is_collective(group)) {
        row.ns = add_instances(node, turn, group, site, count);
        count_collective(turn, group, &row);
    } else {
        row.ns = node_about(node, turn->stretch.seconds * (sends ? 8e6 : 4e5), 0.8);
    }
    turn->mpi_ns += row.ns;
    if (sends || receives) {
        bytes = node_about(node, (double)bytes, 0.01) / SCALAR_BYTES * SCALAR_BYTES;
        row.bytes_sent = sends ? bytes : 0;
        row.bytes_received = receives ? bytes : 0;
        add_faces(node, row, group->bytes);
    } else {
        node_add_call(node, row, group->bytes);
    }
    if (!sends && !receives && group->family != FAMILY_SENDRECV)
        return;
    peers->messages_sent += receives ? 0 : count;
    peers->bytes_sent += row.bytes_sent;
    peers->send_ns += receives ? 0 : row.ns;
    peers->messages_received += sends ? 0 : count;
    peers->bytes_received += row.bytes_received;
    peers->receive_ns += receives ? row.ns : 0;
}

/* Takes about one of `shares` even shares from `*left`; the last takes the rest. */
static uint64_t take(struct node *node, uint64_t *left, int shares, double noise)
{
    uint64_t taken = shares > 1 ? node_about(node, (double)*left / shares, noise) : *left;
    *left -= taken;
    return taken;
}

static void add_peers(struct node *node, int32_t rank, struct peer_row all)
{
    for (int left = FACES; left > 0; left--) {
        struct peer_row row = {process_of(node, rank), 0, PEER_POINT_TO_POINT,
                               node_neighbour(node, rank, FACES - left)};
        row.messages_sent = take(node, &all.messages_sent, left, 0);
        row.bytes_sent = take(node, &all.bytes_sent, left, 0.01);
        row.send_ns = take(node, &all.send_ns, left, 0.5);
        row.messages_received = take(node, &all.messages_received, left, 0);
        row.bytes_received = take(node, &all.bytes_received, left, 0.01);
        row.receive_ns = take(node, &all.receive_ns, left, 0.5);
        frame_writer_add(node->writer, &peer_table, &row);
    }
}

static void add_first_call(struct node *node, const struct turn *turn, uint32_t site)
{
    frame_writer_add(node->writer, &first_call_table,
                     &(struct first_call_row){process_of(node, 0), site, 0, 0,
                                              clock_at(node, turn->stretch.from + 1e-4 * site)});
}

/* Returns the sequence number that follows. */
static uint32_t add_turn(struct node *node, int32_t rank, const struct turn *plan)
{
    struct turn turn = *plan;
    struct peer_row peers = {0};
    turn.rank = rank;
    uint32_t site = 1;
    for (const struct group *group = groups; group < groups + COUNT_OF(groups); group++) {
        for (uint32_t i = 0; i < group->sites && calls_in(&turn, group); i++) {
            add_site(node, &turn, group, site + i, &peers);
            if (!rank && !turn.iteration)
                add_first_call(node, &turn, site + i);
        }
        site += group->sites;
    }
    for (size_t i = 0; i < turn.collective_count; i++)
        frame_writer_add(node->writer, &collective_table, &turn.collectives[i]);
    char source[16] = "";
    if (turn.phase == LOOPING) {
        add_peers(node, rank, peers);
        snprintf(source, sizeof source, "%d", node_neighbour(node, rank, FACES - 1));
        system_add_use(node, rank, turn.stretch, (double)turn.mpi_ns / 1e9 / turn.stretch.seconds,
                       FIRST_FUNCTION);
    }
    frame_writer_add(node->writer, &activity_table,
                     &(struct activity_row){process_of(node, rank), 0, SITE_CHECK, 0, 0, COMM_WORLD,
                                            *source != 0, source});
    return turn.sequence;
}

static void add_turns(struct node *node, struct turn *plan)
{
    uint32_t sequence = 0;
    for (int32_t rank = node->first; rank < node->first + node->count; rank++)
        sequence = add_turn(node, rank, plan);
    plan->sequence = sequence;
}

static void add_start(struct node *node, struct turn *plan)
{
    for (int32_t rank = node->first; rank < node->first + node->count; rank++) {
        node_add_process(node, rank, false);
        node_add_comms(node, rank);
        frame_writer_add(node->writer, &comm_table,
                         &(struct comm_row){process_of(node, rank), hash_mix((uint64_t)rank + 1), 0,
                                            0, 1, 0, "", 0, "", "MPI_COMM_SELF"});
        system_add_start(node, rank);
    }
    plan->phase = SETTING_UP;
    plan->stretch = (struct stretch){SYNTHETIC_INIT_SECONDS, EDGE_SECONDS};
    add_turns(node, plan);
}

static int write_loop(struct node *node, struct turn *plan, struct error *err)
{
    const struct synthetic *run = node->run;
    plan->phase = LOOPING;
    for (int32_t second = 0, interval = 1; second < run->seconds;) {
        int32_t next =
            (int32_t)(recording_default_interval(1000000000, (int64_t)ns_of(second)) / 1000000000);
        if (next != interval)
            node_describe(node, interval = next);
        int32_t seconds = interval < run->seconds - second ? interval : run->seconds - second;
        plan->stretch = (struct stretch){SYNTHETIC_INIT_SECONDS + second, seconds};
        plan->iteration = (int64_t)second * run->rate;
        plan->iterations = (int64_t)seconds * run->rate;
        add_turns(node, plan);
        system_add_health(node, plan->stretch);
        for (int32_t i = 0; i < seconds && !node->number; i++)
            system_add_log(node, plan->stretch.from + i + 0.5);
        second += seconds;
        bool saves = second == run->seconds || second % CHECKPOINT_SECONDS < seconds;
        for (int32_t i = 0; i < node->count && saves; i++)
            system_add_checkpoint(node, node->first + i, SYNTHETIC_INIT_SECONDS + second - 0.5);
        if (node_write_frame(node, SYNTHETIC_INIT_SECONDS + second, err) != 0)
            return -1;
    }
    return 0;
}

static int write_end(struct node *node, struct turn *plan, struct error *err)
{
    bool killed = node->run->killed;
    double end = SYNTHETIC_INIT_SECONDS + node->run->seconds;
    plan->phase = SUMMING_UP;
    plan->stretch = (struct stretch){end - EDGE_SECONDS, EDGE_SECONDS};
    plan->iteration = 0;
    end += killed ? STUCK_SECONDS : SYNTHETIC_FINALIZE_SECONDS;
    for (int32_t rank = node->first; rank < node->first + node->count; rank++) {
        node_add_process(node, rank, true);
        if (killed)
            node_add_stuck(node, rank, SITE_CHECK);
        else
            add_turn(node, rank, plan);
        end += 1e-4;
        if (node_write_frame(node, end, err) != 0)
            return -1;
    }
    frame_writer_add(node->writer, &end_table, &(struct end_row){killed ? "SIGTERM" : "finished"});
    return node_write_frame(node, end, err);
}

int dynamics_write(struct node *node, struct error *err)
{
    struct turn plan = {0};
    add_definitions(node);
    if (node_write_frame(node, SYNTHETIC_INIT_SECONDS, err) != 0)
        return -1;
    add_start(node, &plan);
    return write_loop(node, &plan, err) != 0 ? -1 : write_end(node, &plan, err);
}
