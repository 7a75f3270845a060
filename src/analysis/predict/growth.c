/* Grows grids, groups and the sizes of messages. */
#include "analysis/predict/growth.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SCALAR_BYTES = 64, /* up to here, a block is taken as a few numbers and not as a rank's data */
    DENSE_PEERS = 26,
};

static const double TIE = 1e-6;

struct choice {
    int axes;
    int32_t best[GRID_MAX_AXES];
    double cost;
    double shape[GRID_MAX_AXES];   /* for a grid: the proportions wanted */
    const struct lattice *lattice; /* for a tile */
};

static void keep_if_better(struct choice *choice, const int32_t *factors, double cost)
{
    if (cost < choice->cost) {
        choice->cost = cost;
        memcpy(choice->best, factors, (size_t)choice->axes * sizeof *factors);
    }
}

static void weigh_grid(const int32_t *dims, void *state)
{
    struct choice *choice = state;
    double cost = 0;
    for (int axis = 0; axis < choice->axes; axis++)
        cost += pow(log(dims[axis] / choice->shape[axis]), 2);
    keep_if_better(choice, dims, cost);
}

/* As near a cube as can be. Longer axes come where `like` has them, and otherwise first, as from
 * MPI_Dims_create. */
static struct choice nearest_cube(const struct lattice *like, int32_t ranks)
{
    struct choice choice = {like->axes, .cost = INFINITY};
    bool rising = like->dims[0] < like->dims[like->axes - 1];
    for (int axis = 0; axis < like->axes; axis++)
        choice.shape[axis] = 1 + TIE * (GRID_MAX_AXES * like->dims[axis] + (rising ? axis : -axis));
    factorings_visit(ranks, like->axes, weigh_grid, &choice);
    return choice;
}

static int32_t cells_of(const struct lattice *lattice)
{
    int32_t cells = 1;
    for (int axis = 0; axis < lattice->axes; axis++)
        cells *= lattice->dims[axis];
    return cells;
}

/* A recorded grid that is no cube was chosen so, and keeps its proportions. */
static void choose_dims(const struct lattice *seen, int32_t ranks, int32_t *dims)
{
    size_t bytes = (size_t)seen->axes * sizeof *dims;
    struct choice choice = nearest_cube(seen, cells_of(seen));
    if (memcmp(choice.best, seen->dims, bytes) == 0) {
        choice = nearest_cube(seen, ranks);
    } else {
        for (int axis = 0; axis < seen->axes; axis++)
            choice.shape[axis] = seen->dims[axis] * (1 - TIE * axis);
        choice.cost = INFINITY;
        factorings_visit(ranks, seen->axes, weigh_grid, &choice);
    }
    memcpy(dims, choice.best, bytes);
}

/* Over a periodic axis of 2, one pair of ranks held the messages of both faces. */
static void part_faces(struct lattice *lattice)
{
    VEC_FOR (direction, &lattice->directions)
        for (int axis = 0; axis < lattice->axes; axis++)
            if (lattice->periodic[axis] && lattice->dims[axis] == 2 && direction->offset[axis])
                direction->messages /= 2;
}

/* Weak scaling takes a rank's part as a cube, and strong scaling the whole problem. */
static void add_unseen_faces(struct lattice *lattice, bool strong)
{
    struct lattice_direction face = {0};
    VEC_FOR (direction, &lattice->directions) {
        if (direction->bytes > face.bytes)
            face = *direction;
    }
    for (int axis = 0; axis < lattice->axes; axis++) {
        face.bytes /= strong && face.offset[axis] ? lattice->dims[axis] : 1;
        face.offset[axis] = 0;
    }
    for (int axis = 0; axis < lattice->axes; axis++) {
        for (int32_t step = -1; lattice->dims[axis] == 1 && step <= 1; step += 2) {
            VEC_PUSH(&lattice->directions, face);
            lattice->directions.items[lattice->directions.count - 1].offset[axis] = step;
        }
    }
}

static struct lattice grow_lattice(const struct lattice *recorded, struct growth growth,
                                   int32_t ranks, bool same_ranks)
{
    struct lattice lattice = *recorded;
    memset(&lattice.directions, 0, sizeof lattice.directions);
    VEC_FOR (direction, &recorded->directions)
        VEC_PUSH(&lattice.directions, *direction);
    for (; lattice.axes < growth.axes; lattice.axes++) {
        lattice.dims[lattice.axes] = 1;
        lattice.periodic[lattice.axes] = lattice.periodic[0];
    }
    for (int axis = 0; growth.boundaries && axis < lattice.axes; axis++)
        lattice.periodic[axis] = growth.boundaries == BOUNDARIES_PERIODIC;
    part_faces(&lattice);
    if (same_ranks && !growth.dims)
        return lattice;

    add_unseen_faces(&lattice, growth.strong);
    int32_t dims[GRID_MAX_AXES] = {0};
    if (growth.dims)
        memcpy(dims, growth.dims, (size_t)lattice.axes * sizeof *dims);
    else
        choose_dims(&lattice, ranks, dims);
    VEC_FOR (direction, &lattice.directions)
        for (int axis = 0; growth.strong && axis < lattice.axes; axis++)
            direction->bytes *=
                direction->offset[axis] ? 1 : (double)lattice.dims[axis] / dims[axis];
    memcpy(lattice.dims, dims, sizeof dims);
    lattice.numbering = NULL;
    return lattice;
}

/* A group that is the square root of the job stays that, and likewise for any power. */
static int32_t grow_count(int32_t count, int32_t from, int32_t to)
{
    return (int32_t)lround(pow(to, log(count) / log(from)));
}

static struct operation grow_operation(struct operation operation, bool strong, int32_t from,
                                       int32_t to)
{
    double times = (double)to / from, size = operation.size;
    operation.stride = grow_count(operation.stride, from, to);
    operation.size = grow_count(operation.size, from, to);
    if (!isnan(operation.exponent)) {
        operation.bytes *= pow(times, operation.exponent);
    } else if (operation.kind >= KIND_ALLGATHER && operation.bytes > SCALAR_BYTES) {
        operation.bytes /= strong ? times : 1;
        operation.bytes *= operation.kind == KIND_ALLTOALL ? size / operation.size : 1;
    }
    return operation;
}

static struct scatter grow_scatter(struct scatter scatter, bool strong, double times)
{
    scatter.bytes *= strong ? pow(times, scatter.strong_exponent) : 1;
    return scatter;
}

struct messages messages_grown(const struct messages *recorded, struct growth growth, int32_t ranks)
{
    struct messages grown = *recorded;
    double times = (double)ranks / recorded->ranks;
    memset(&grown.lattices, 0, sizeof grown.lattices);
    memset(&grown.operations, 0, sizeof grown.operations);
    grown.ranks = ranks;
    VEC_FOR (lattice, &recorded->lattices) {
        struct growth own = grown.lattices.count ? (struct growth){growth.strong} : growth;
        VEC_PUSH(&grown.lattices, grow_lattice(lattice, own, ranks, ranks == recorded->ranks));
    }
    VEC_FOR (operation, &recorded->operations)
        VEC_PUSH(&grown.operations,
                 grow_operation(*operation, growth.strong, recorded->ranks, ranks));
    grown.transposed = grow_scatter(recorded->transposed, growth.strong, times);
    grown.irregular = grow_scatter(recorded->irregular, growth.strong, times);
    if (growth.dense && times > 1 && grown.irregular.messages > 0) {
        double more = fmin(times, fmax(DENSE_PEERS / grown.irregular.peers, 2));
        grown.irregular.messages *= more;
        grown.irregular.peers *= more;
        grown.irregular.remote = 1;
    }
    return grown;
}

static void weigh_tile(const int32_t *tile, void *state)
{
    struct choice *choice = state;
    const struct lattice *lattice = choice->lattice;
    double away = 0;
    for (int axis = 0; axis < lattice->axes; axis++)
        if (lattice->dims[axis] % tile[axis])
            return;
    VEC_FOR (direction, &lattice->directions) {
        double staying = 1;
        for (int axis = 0; axis < lattice->axes; axis++)
            if (tile[axis] < lattice->dims[axis])
                staying *= fmax(1 - (double)abs(direction->offset[axis]) / tile[axis], 0);
        away += (1 - staying) * direction->messages * (direction->bytes + 1);
    }
    keep_if_better(choice, tile, away);
}

struct layout layout_tiled(const struct messages *messages, int32_t per_node)
{
    struct layout layout = layout_regular(LAYOUT_BLOCK, messages->ranks, per_node);
    const struct lattice *lattice = messages->lattices.items;
    if (!lattice || cells_of(lattice) != layout.ranks ||
        (lattice->numbering && !lattice->numbering->in_order))
        return layout;
    struct choice choice = {lattice->axes, .cost = INFINITY, .lattice = lattice};
    factorings_visit(layout.per_node, lattice->axes, weigh_tile, &choice);
    if (isinf(choice.cost))
        return layout;
    layout.kind = LAYOUT_TILES;
    layout.axes = lattice->axes;
    memcpy(layout.dims, lattice->dims, sizeof layout.dims);
    memcpy(layout.tile, choice.best, sizeof layout.tile);
    return layout;
}
