/* Every collective, on three ranks. The form is chosen when compiling: blocking by default,
 * -DNONBLOCKING, or -DPERSISTENT (started twice); and -DLARGE for the large-count names. */
#include "modes.h"

#ifdef LARGE
#define NAME(name) MPI_##name##_c
typedef MPI_Count count_t;
typedef MPI_Aint offset_t;
#else
#define NAME(name) MPI_##name
typedef int count_t;
typedef int offset_t;
#endif

#if defined(NONBLOCKING)
#define INVOKE(name, immediate, ...) NAME(immediate)(__VA_ARGS__, &request)
#elif defined(PERSISTENT)
#define INVOKE(name, immediate, ...) NAME(name##_init)(__VA_ARGS__, MPI_INFO_NULL, &request)
#else
#define INVOKE(name, immediate, ...) NAME(name)(__VA_ARGS__)
#endif
#define CALL(name, immediate, ...) finish(#name, INVOKE(name, immediate, __VA_ARGS__))

enum {
    RANKS = 3,
    N = 5,
    STRIDE = 16,
    ROOT = 1
};

static int out[RANKS * STRIDE], in[RANKS * STRIDE];
static const count_t rising[RANKS] = {1, 2, 3}, level[RANKS] = {N, N, N};
static const offset_t offsets[RANKS] = {0, STRIDE, 2 * STRIDE};
static MPI_Request request = MPI_REQUEST_NULL;

static void refill(void)
{
    for (int i = 0; i < LENGTH(out); i++)
        in[i] = out[i] = 100 * rank + i;
}

/* Completes the collective, and prints a digest of what it delivered. */
static void finish(const char *name, int code)
{
    unsigned digest = 0;

    CHECK(code == MPI_SUCCESS);
#if defined(NONBLOCKING)
    MPI_Wait(&request, MPI_STATUS_IGNORE);
#elif defined(PERSISTENT)
    /* MPICH aborts when a scatter is started again. */
    for (int starts = strcmp(name, "Scatter") == 0 ? 1 : 2; starts > 0; starts--) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
#endif
    CHECK(request == MPI_REQUEST_NULL);
    for (int i = 0; i < LENGTH(in); i++)
        digest = digest * 31 + (unsigned)in[i];
    printf("rank %d, %s: %u\n", rank, name, digest);
    refill();
}

/* One side of a collective. Arguments that MPI ignores are null, so reading them would crash. */
struct side {
    void *buffer;
    count_t count;
    const count_t *counts;
    const offset_t *offsets;
    MPI_Datatype type;
};

static struct side used(int *buffer, const count_t *counts)
{
    return (struct side){buffer, N, counts, offsets, MPI_INT};
}

static struct side ignored(void *buffer)
{
    return (struct side){buffer, 0, NULL, NULL, MPI_DATATYPE_NULL};
}

/* `own` is this rank's block, and `all` the root's array of them. */
static void gathers_and_scatters(struct side own, count_t own_count, struct side all, int root,
                                 MPI_Comm comm)
{
    CALL(Gather, Igather, own.buffer, own.count, own.type, all.buffer, all.count, all.type, root,
         comm);
    CALL(Gatherv, Igatherv, own.buffer, own_count, own.type, all.buffer, all.counts, all.offsets,
         all.type, root, comm);
    CALL(Scatter, Iscatter, all.buffer, all.count, all.type, own.buffer, own.count, own.type, root,
         comm);
    CALL(Scatterv, Iscatterv, all.buffer, all.counts, all.offsets, all.type, own.buffer, own_count,
         own.type, root, comm);
}

/* Ranks r and p swap r + p + 1 items: ints in Alltoallv; in Alltoallw, doubles if r + p is odd. */
static void all_to_alls(int in_place)
{
    count_t counts[RANKS];
    offset_t bytes[RANKS];
    MPI_Datatype types[RANKS];

    for (int peer = 0; peer < RANKS; peer++) {
        counts[peer] = rank + peer + 1;
        bytes[peer] = offsets[peer] * (offset_t)sizeof(int);
        types[peer] = (rank + peer) % 2 ? MPI_DOUBLE : MPI_INT;
    }
    struct side from = in_place ? ignored(MPI_IN_PLACE) : used(out, counts);
    CALL(Alltoall, Ialltoall, from.buffer, from.count, from.type, in, N, MPI_INT, WORLD);
    CALL(Alltoallv, Ialltoallv, from.buffer, from.counts, from.offsets, from.type, in, counts,
         offsets, MPI_INT, WORLD);
    for (int peer = 0; peer < RANKS && in_place; peer++) {
        /* The same bytes as ints: in place, MPICH garbles types of different sizes. */
        counts[peer] *= types[peer] == MPI_DOUBLE ? 2 : 1;
        types[peer] = MPI_INT;
    }
    CALL(Alltoallw, Ialltoallw, from.buffer, from.counts, in_place ? NULL : bytes,
         in_place ? NULL : types, in, counts, bytes, types, WORLD);
}

static void every_collective(int in_place)
{
    struct side from = in_place ? ignored(MPI_IN_PLACE) : used(out, NULL);
    count_t own_count = in_place ? 0 : rising[rank];

    CHECK(ranks == RANKS);
    refill();
#ifndef LARGE
    CALL(Barrier, Ibarrier, WORLD);
#endif
    CALL(Bcast, Ibcast, in, N, MPI_INT, ROOT, WORLD);
    if (rank == ROOT) {
        CALL(Reduce, Ireduce, from.buffer, in, N, MPI_INT, MPI_SUM, ROOT, WORLD);
        gathers_and_scatters(from, own_count, used(in, rising), ROOT, WORLD);
    } else {
        CALL(Reduce, Ireduce, out, NULL, N, MPI_INT, MPI_SUM, ROOT, WORLD);
        gathers_and_scatters(used(in, NULL), rising[rank], ignored(NULL), ROOT, WORLD);
    }
    CALL(Allreduce, Iallreduce, from.buffer, in, N, MPI_INT, MPI_SUM, WORLD);
    CALL(Allgather, Iallgather, from.buffer, from.count, from.type, in, N, MPI_INT, WORLD);
    CALL(Allgatherv, Iallgatherv, from.buffer, own_count, from.type, in, rising, offsets, MPI_INT,
         WORLD);
    all_to_alls(in_place);
    CALL(Reduce_scatter, Ireduce_scatter, from.buffer, in, rising, MPI_INT, MPI_SUM, WORLD);
    CALL(Reduce_scatter_block, Ireduce_scatter_block, from.buffer, in, N, MPI_INT, MPI_SUM, WORLD);
    CALL(Scan, Iscan, from.buffer, in, N, MPI_INT, MPI_SUM, WORLD);
    CALL(Exscan, Iexscan, from.buffer, in, N, MPI_INT, MPI_SUM, WORLD);
}

static void separate_buffers(void)
{
    every_collective(0);
}

static void one_buffer(void)
{
    every_collective(1);
}

/* The root is world rank `leader`, the first of its group. */
static void rooted_between_groups(int leader, MPI_Comm inter)
{
    int in_root_group = (rank > 0) == (leader > 0);
    int root = 0;

    if (in_root_group)
        root = rank == leader ? MPI_ROOT : MPI_PROC_NULL;
    CALL(Bcast, Ibcast, in, N, MPI_INT, root, inter);
    CALL(Reduce, Ireduce, out, in, N, MPI_INT, MPI_SUM, root, inter);
    gathers_and_scatters(used(out, NULL), N, used(in, level), root, inter);
}

/* Between the groups {0} and {1, 2}, with a root in each. */
static void between_groups(void)
{
    MPI_Comm group, inter;

    refill();
    MPI_Comm_split(WORLD, rank > 0, rank, &group);
    MPI_Intercomm_create(group, 0, WORLD, rank > 0 ? 0 : 1, 0, &inter);
    rooted_between_groups(0, inter);
    rooted_between_groups(1, inter);
    CALL(Allreduce, Iallreduce, out, in, N, MPI_INT, MPI_SUM, inter);
    CALL(Allgather, Iallgather, out, N, MPI_INT, in, N, MPI_INT, inter);
    CALL(Allgatherv, Iallgatherv, out, N, MPI_INT, in, level, offsets, MPI_INT, inter);
    CALL(Alltoall, Ialltoall, out, N, MPI_INT, in, N, MPI_INT, inter);
    CALL(Alltoallv, Ialltoallv, out, level, offsets, MPI_INT, in, level, offsets, MPI_INT, inter);
    CALL(Reduce_scatter_block, Ireduce_scatter_block, out, in, rank > 0 ? 2 : 4, MPI_INT, MPI_SUM,
         inter);
}

static void among_neighbours(MPI_Comm comm)
{
    static const MPI_Aint bytes[] = {0, STRIDE * sizeof(int)};
    MPI_Datatype types[] = {MPI_DOUBLE, MPI_DOUBLE};

    CALL(Neighbor_allgather, Ineighbor_allgather, out, N, MPI_INT, in, N, MPI_INT, comm);
    CALL(Neighbor_allgatherv, Ineighbor_allgatherv, out, N, MPI_INT, in, level, offsets, MPI_INT,
         comm);
    CALL(Neighbor_alltoall, Ineighbor_alltoall, out, N, MPI_INT, in, N, MPI_INT, comm);
    CALL(Neighbor_alltoallv, Ineighbor_alltoallv, out, level, offsets, MPI_INT, in, level, offsets,
         MPI_INT, comm);
    CALL(Neighbor_alltoallw, Ineighbor_alltoallw, out, level, bytes, types, in, level, bytes, types,
         comm);
}

/* Three topologies of four directed edges each: a line with open ends as a Cartesian grid and as
 * a graph, then 0 -> 1, 0 -> 2, 1 -> 2 and 2 -> 0. */
static void neighbourhoods(void)
{
    static const int extent = RANKS, periodic = 0, ends[] = {1, 3, 4}, edges[] = {1, 0, 2, 1};
    static const int sources[RANKS][2] = {{2}, {0}, {0, 1}}, targets[RANKS][2] = {{1, 2}, {2}, {0}};
    static const int weights[] = {1, 1};
    MPI_Comm comm;

    refill();
    MPI_Cart_create(WORLD, 1, &extent, &periodic, 0, &comm);
    among_neighbours(comm);
    MPI_Graph_create(WORLD, RANKS, ends, edges, 0, &comm);
    among_neighbours(comm);
    MPI_Dist_graph_create_adjacent(WORLD, rank == 2 ? 2 : 1, sources[rank], weights,
                                   rank == 0 ? 2 : 1, targets[rank], weights, MPI_INFO_NULL, 0,
                                   &comm);
    among_neighbours(comm);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"plain", separate_buffers},
        {"in-place", one_buffer},
        {"between-groups", between_groups},
        {"neighbourhoods", neighbourhoods},
        {0},
    };
    return run_modes(argc, argv, modes);
}
