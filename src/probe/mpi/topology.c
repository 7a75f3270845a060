/* A communicator's topology. */
#include "probe/mpi/topology.h"

#include "probe/core/pool.h"

enum {
    MOST_DIMENSIONS = 64
};

static int topology_of(word comm)
{
    int topology = ABI_UNDEFINED;
    return library.Topo_test(comm, &topology) == 0 ? topology : ABI_UNDEFINED;
}

void topology_describe(word comm, struct live_comm *live)
{
    int count = 0, extents[MOST_DIMENSIONS], periodic[MOST_DIMENSIONS], place[MOST_DIMENSIONS];
    if (topology_of(comm) != library.abi.cartesian || library.Cartdim_get(comm, &count) != 0 ||
        count < 1 || count > MOST_DIMENSIONS ||
        library.Cart_get(comm, count, extents, periodic, place) != 0)
        return;
    live->dimensions = (uint32_t)count;
    for (int i = 0; i < count && i < COMM_MAX_DIMENSIONS; i++) {
        live->extents[i] = extents[i];
        live->periodic |= (uint32_t)(periodic[i] != 0) << i;
    }
}

/* Leaves room after the ranks for as many weights. */
static struct neighbours *allocate(int sources, int destinations)
{
    size_t bytes = sizeof(struct neighbours) + 2 * (size_t)(sources + destinations) * sizeof(int);
    bytes = bytes < POOL_LARGE ? POOL_LARGE : bytes;
    struct neighbours *made = pool_take(bytes);
    if (made)
        *made =
            (struct neighbours){sources, destinations, made->ranks, made->ranks + sources, bytes};
    return made;
}

static struct neighbours *of_grid(word comm)
{
    int count = 0;
    library.Cartdim_get(comm, &count);
    struct neighbours *made = allocate(2 * count, 2 * count);
    if (!made)
        return NULL;
    for (int i = 0, *pair = made->sources; i < count; i++, pair += 2)
        library.Cart_shift(comm, i, 1, &pair[0], &pair[1]);
    made->destinations = made->sources;
    return made;
}

static struct neighbours *of_graph(word comm)
{
    int rank = 0, count = 0;
    library.Comm_rank(comm, &rank);
    library.Graph_neighbors_count(comm, rank, &count);
    struct neighbours *made = allocate(count, count);
    if (!made)
        return NULL;
    library.Graph_neighbors(comm, rank, count, made->sources);
    made->destinations = made->sources;
    return made;
}

static struct neighbours *of_distributed_graph(word comm)
{
    int in = 0, out = 0, weighted = 0;
    library.Dist_graph_neighbors_count(comm, &in, &out, &weighted);
    struct neighbours *made = allocate(in, out);
    if (!made)
        return NULL;
    int *weights = made->destinations + out;
    library.Dist_graph_neighbors(comm, in, made->sources, weights, out, made->destinations,
                                 weights + in);
    return made;
}

struct neighbours *neighbours_create(word comm)
{
    int topology = topology_of(comm);
    if (topology == library.abi.cartesian)
        return of_grid(comm);
    if (topology == library.abi.graph)
        return of_graph(comm);
    return topology == library.abi.distributed_graph ? of_distributed_graph(comm) : NULL;
}

void neighbours_destroy(struct neighbours *neighbours)
{
    if (neighbours)
        pool_give_back(neighbours, neighbours->bytes);
}
