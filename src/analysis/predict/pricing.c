/* Prices each rank's on-node and off-node messages, and the collectives. */
#include "analysis/predict/pricing.h"

#include "analysis/pattern/grid.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum {
    SAMPLED_RANKS = 4096,
    FEWEST_NODES = 16,
};

/* A rank's messages on one side. */
struct load {
    double longest_start, all_starts, own, shared;
    bool used;
};

struct rank_load {
    struct load sides[SIDES];
    double messages, bytes;
};

struct pricing {
    const struct messages *messages;
    const struct layout *layout;
    struct message_cost (*costs)[SIDES]; /* by direction, of one lattice after another */
    struct rank_load scattered;          /* the same for every rank */
};

/* `count` messages, which go to `peers` ranks at once. */
static void add_load(struct load *load, struct message_cost cost, double count, double peers)
{
    if (!(count > 0))
        return;
    double start = cost.start * count / fmax(peers, 1);
    load->longest_start = load->used ? fmax(load->longest_start, start) : start;
    load->used = true;
    load->all_starts += cost.start * count;
    load->own += cost.own * count;
    load->shared += cost.shared * count;
}

static void add_scatter(struct pricing *pricing, const struct network *network,
                        struct scatter scatter)
{
    const struct layout *layout = pricing->layout;
    double remote = (layout->kind == LAYOUT_CYCLIC || layout->per_node == 1 ? 1 : scatter.remote) *
                    (1 - 1.0 / layout->nodes);
    for (enum side side = 0; side < SIDES && layout->ranks > 1; side++) {
        double share = side == OFF_NODE ? remote : 1 - remote;
        add_load(&pricing->scattered.sides[side],
                 network_cost(network, side, scatter.bytes, layout->per_node),
                 scatter.messages * share, scatter.peers * share);
        pricing->scattered.messages += scatter.messages * share;
        pricing->scattered.bytes += scatter.messages * share * scatter.bytes;
    }
}

static int32_t peer_of(const struct lattice *lattice, int32_t rank, const int32_t *offset)
{
    const struct pattern_grid *grid = lattice->numbering;
    int32_t cell = grid ? grid->cell_of[rank] : rank;
    int32_t other = cell < 0 ? -1 : lattice_neighbour(lattice, cell, offset);
    return grid && other >= 0 ? grid->rank_at[other] : other;
}

static struct rank_load load_of(const struct pricing *pricing, int32_t rank, int32_t node)
{
    struct rank_load load = pricing->scattered;
    size_t number = 0;
    VEC_FOR (lattice, &pricing->messages->lattices) {
        VEC_FOR (direction, &lattice->directions) {
            const struct message_cost *costs = pricing->costs[number++];
            int32_t peer = peer_of(lattice, rank, direction->offset);
            if (peer < 0 || peer == rank)
                continue;
            enum side side = layout_node_of(pricing->layout, peer) == node ? ON_NODE : OFF_NODE;
            add_load(&load.sides[side], costs[side], direction->messages, 1);
            load.messages += direction->messages;
            load.bytes += direction->messages * direction->bytes;
        }
    }
    return load;
}

/* Messages that are posted together share one start, and the two sides work at the same time. */
static double seconds_of_load(const struct rank_load *load, const double *shared, double serial)
{
    double seconds[SIDES];
    for (enum side side = 0; side < SIDES; side++) {
        const struct load *own = &load->sides[side];
        seconds[side] = own->longest_start + serial * (own->all_starts - own->longest_start) +
                        fmax(own->own, shared[side]);
    }
    return fmax(seconds[0], seconds[1]) + serial * fmin(seconds[0], seconds[1]);
}

static void price_node(const struct pricing *pricing, int32_t node, struct price *price)
{
    double shared[SIDES] = {0};
    for (int32_t slot = 0, rank; (rank = layout_rank_at(pricing->layout, node, slot)) >= 0;
         slot++) {
        struct rank_load load = load_of(pricing, rank, node);
        for (enum side side = 0; side < SIDES; side++)
            shared[side] += load.sides[side].shared;
    }
    for (int32_t slot = 0, rank; (rank = layout_rank_at(pricing->layout, node, slot)) >= 0;
         slot++) {
        struct rank_load load = load_of(pricing, rank, node);
        price->halo = fmax(price->halo, seconds_of_load(&load, shared, pricing->messages->serial));
        price->messages = fmax(price->messages, load.messages);
        price->bytes = fmax(price->bytes, load.bytes);
    }
}

static void price_neighbours(const struct messages *messages, const struct layout *layout,
                             const struct network *network, struct price *price)
{
    struct pricing pricing = {messages, layout};
    size_t directions = 0;
    VEC_FOR (lattice, &messages->lattices)
        directions += lattice->directions.count;
    pricing.costs = xcalloc(directions + 1, sizeof *pricing.costs);
    directions = 0;
    VEC_FOR (lattice, &messages->lattices) {
        VEC_FOR (direction, &lattice->directions) {
            for (enum side side = 0; side < SIDES; side++)
                pricing.costs[directions][side] =
                    network_cost(network, side, direction->bytes, layout->per_node);
            directions++;
        }
    }
    add_scatter(&pricing, network, messages->transposed);
    add_scatter(&pricing, network, messages->irregular);

    size_t nodes = (size_t)layout->nodes;
    size_t most = FEWEST_NODES + (size_t)(SAMPLED_RANKS / layout->per_node);
    for (size_t i = 0; i < sample_size(nodes, most); i++)
        price_node(&pricing, (int32_t)sample_at(nodes, most, i), price);
    free(pricing.costs);
}

struct price messages_price(const struct messages *messages, const struct layout *layout,
                            const struct network *network,
                            const struct algorithm *const *algorithms)
{
    struct price price = {0};
    double costliest[COLLECTIVE_KINDS] = {0};
    price_neighbours(messages, layout, network, &price);
    VEC_FOR (operation, &messages->operations) {
        struct group_shape group = {layout->per_node, layout->per_node, layout->per_node};
        if (!operation->per_node) {
            group.size = operation->size;
            group.together = layout_together(layout, operation->size, operation->stride);
        }
        enum collective_kind kind = operation->kind;
        const struct algorithm *used = operation->by_hand ? operation->by_hand : algorithms[kind];
        double seconds =
            operation->calls * collective_seconds(network, kind, operation->bytes, group, &used);
        *(operation->by_hand ? &price.halo : &price.collectives) += seconds;
        price.all_to_all += !operation->by_hand && kind == KIND_ALLTOALL ? seconds : 0;
        if (!operation->by_hand && seconds > costliest[kind]) {
            costliest[kind] = seconds;
            price.algorithms[kind] = used;
        }
    }
    return price;
}
