/* Who sent how much to whom: a matrix of ranks and one of nodes for each kind of operation. */
#include "analysis/pattern/pattern.h"
#include "base/json_out.h"
#include "base/memory.h"
#include "report/page/block_matrix.h"
#include "report/page/page.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_SIDE = 1024,
    MOST_CELLS = 80000, /* shared by the kinds of traffic between pairs */
    MOST_COLLECTIVES = 8,
    MOST_COLLECTIVE_SIDE = 256,
    MOST_COLLECTIVE_CELLS = 4096, /* each: they are mostly dense, and even */
};

static const char *const traffic_names[] = {
    [PEER_POINT_TO_POINT] = "point_to_point",
    [PEER_RMA] = "rma",
    [PEER_NEIGHBOUR] = "neighbour",
    [PEER_INTERNAL] = "internal",
    [PEER_NCCL] = "nccl",
};

/* One matrix while it is filled. */
struct filling {
    const struct profile *profile;
    bool by_node;
    struct block_matrix matrix;
    double omitted_bytes; /* with an end that has no row */
};

static struct filling start(const struct profile *profile, bool by_node, size_t most_side)
{
    size_t items = by_node ? profile->nodes.count : (size_t)profile->rank_count;
    return (struct filling){profile, by_node, block_matrix_create(items, most_side)};
}

/* SIZE_MAX if it is not known. */
static size_t row_of(const struct filling *filling, int32_t rank)
{
    const struct profile *profile = filling->profile;
    if (filling->by_node)
        return profile_has_rank(profile, rank) ? profile->ranks[rank].node / filling->matrix.block
                                               : SIZE_MAX;
    return rank >= 0 && rank < profile->rank_count ? (size_t)rank / filling->matrix.block
                                                   : SIZE_MAX;
}

static void add_pair(struct filling *filling, int32_t from, int32_t to, struct block_cell traffic)
{
    size_t row = row_of(filling, from), column = row_of(filling, to);
    if (row == SIZE_MAX || column == SIZE_MAX)
        filling->omitted_bytes += traffic.bytes;
    else
        block_matrix_add(&filling->matrix, row, column, traffic);
}

static void finish(struct filling *filling, size_t most_cells, json_t *layer)
{
    block_matrix_shrink(&filling->matrix, most_cells);
    json_t *object = block_matrix_json(&filling->matrix);
    json_put_number(object, "omitted_bytes", filling->omitted_bytes);
    if (filling->by_node) {
        json_t *hosts = json_put_array(object, "hosts");
        for (size_t node = 0; node < filling->matrix.items; node += filling->matrix.block)
            json_array_append_new(hosts, json_out_text(filling->profile->nodes.items[node].host));
    }
    json_object_set_new(layer, filling->by_node ? "by_node" : "by_rank", object);
    free(filling->matrix.cells);
}

static json_t *push_layer(json_t *layers, const char *name, bool collective)
{
    json_t *layer = json_push_object(layers);
    json_put_text(layer, "name", name);
    json_put_bool(layer, "collective", collective);
    return layer;
}

static bool has_sent(const struct rank_peer *peer)
{
    return peer->messages_sent || peer->bytes_sent;
}

static void add_peers(struct filling *filling, uint32_t traffic)
{
    const struct profile *profile = filling->profile;
    for (int32_t rank = 0; rank < profile->rank_count; rank++)
        VEC_FOR (peer, &profile->ranks[rank].peers)
            if (peer->traffic == traffic)
                add_pair(
                    filling, rank, peer->peer,
                    (struct block_cell){(double)peer->bytes_sent, (double)peer->messages_sent});
}

static void put_pair_layers(const struct profile *profile, json_t *layers)
{
    bool used[COUNT_OF(traffic_names)] = {false};
    size_t kinds = 0;
    for (int32_t rank = 0; rank < profile->rank_count; rank++)
        VEC_FOR (peer, &profile->ranks[rank].peers)
            if (peer->traffic < COUNT_OF(used) && has_sent(peer) && !used[peer->traffic]) {
                used[peer->traffic] = true;
                kinds++;
            }
    for (uint32_t traffic = 0; kinds && traffic < COUNT_OF(used); traffic++) {
        json_t *layer = used[traffic] ? push_layer(layers, traffic_names[traffic], false) : NULL;
        for (int by_node = 0; layer && by_node < 2; by_node++) {
            struct filling filling = start(profile, by_node, MOST_SIDE);
            add_peers(&filling, traffic);
            finish(&filling, MOST_CELLS / 2 / kinds, layer);
        }
    }
}

static struct block_cell times(struct block_cell pair, double count)
{
    return (struct block_cell){pair.bytes * count, pair.messages * count};
}

/* The members of a group so far, counted by row. */
struct earlier {
    double counts[MOST_COLLECTIVE_SIDE];
    size_t rows[MOST_COLLECTIVE_SIDE], row_count;
};

/* Joins `count` more members, all of row `own`, to the earlier ones and to each other. */
static void join_members(struct block_matrix *matrix, struct earlier *earlier, size_t own,
                         double count, struct block_cell pair, bool both_ways)
{
    for (size_t i = 0; i < earlier->row_count; i++) {
        size_t row = earlier->rows[i];
        struct block_cell traffic = times(pair, count * earlier->counts[row]);
        block_matrix_add(matrix, row, own, traffic);
        if (both_ways)
            block_matrix_add(matrix, own, row, traffic);
    }
    block_matrix_add(matrix, own, own, times(pair, count * (count - 1) / (both_ways ? 1 : 2)));
    if (earlier->counts[own] == 0)
        earlier->rows[earlier->row_count++] = own;
    earlier->counts[own] += count;
}

/* Joins each member to the earlier ones, and back if `both_ways`. Consecutive members of one row
 * go together, so that a group of any size costs at most its members times its rows. */
static void add_group(struct filling *filling, const struct graph_group *group,
                      struct block_cell pair, bool both_ways)
{
    struct earlier earlier = {0};
    double placed = 0, size = group->size;
    for (int32_t first = 0, end = 0; first < group->size; first = end) {
        size_t own = row_of(filling, group->members[end++]);
        while (end < group->size && row_of(filling, group->members[end]) == own)
            end++;
        if (own == SIZE_MAX)
            continue;
        join_members(&filling->matrix, &earlier, own, end - first, pair, both_ways);
        placed += end - first;
    }
    filling->omitted_bytes +=
        (size * (size - 1) - placed * (placed - 1)) / (both_ways ? 1 : 2) * pair.bytes;
}

static void add_collective(struct filling *filling, const struct graph_group *group,
                           const struct graph_collective *collective)
{
    struct block_cell pair = {collective->bytes / collective->pairs, (double)collective->instances};
    if (collective->shape == SHAPE_ALL_TO_ALL || collective->shape == SHAPE_PREFIX) {
        add_group(filling, group, pair, collective->shape == SHAPE_ALL_TO_ALL);
        return;
    }
    bool outward = collective->shape == SHAPE_FROM_ROOT;
    for (int32_t i = 0; i < group->size; i++) {
        int32_t member = group->members[i], root = collective->root;
        if (member != root)
            add_pair(filling, outward ? root : member, outward ? member : root, pair);
    }
}

struct operation {
    const char *name;
    double bytes;
};

static int by_most_bytes(const void *left, const void *right)
{
    const struct operation *a = left, *b = right;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : strcmp(a->name, b->name);
}

static void put_collective_layer(const struct profile *profile, const struct comm_graph *graph,
                                 const char *name, json_t *layers)
{
    json_t *layer = push_layer(layers, name, true);
    for (int by_node = 0; by_node < 2; by_node++) {
        struct filling filling = start(profile, by_node, MOST_COLLECTIVE_SIDE);
        VEC_FOR (collective, &graph->collectives)
            if (collective->pairs > 0 && strcmp(collective->operation, name) == 0)
                add_collective(&filling, &graph->groups.items[collective->group], collective);
        finish(&filling, MOST_COLLECTIVE_CELLS, layer);
    }
}

static void put_collective_layers(struct report *report, json_t *layers)
{
    const struct comm_graph *graph = analysis_get(report->analysis, &comm_graph_analysis);
    VEC(struct operation) operations = {0};
    VEC_FOR (collective, &graph->collectives) {
        size_t i = 0;
        while (i < operations.count && strcmp(operations.items[i].name, collective->operation) != 0)
            i++;
        if (i == operations.count)
            VEC_PUSH(&operations, (struct operation){collective->operation});
        operations.items[i].bytes += collective->bytes;
    }
    vec_sort(operations.items, operations.count, sizeof *operations.items, by_most_bytes);
    for (size_t i = 0; i < operations.count && i < MOST_COLLECTIVES; i++)
        put_collective_layer(report->profile, graph, operations.items[i].name, layers);
    free(operations.items);
}

static json_t *build(struct report *report)
{
    json_t *layers = json_array();
    put_pair_layers(report->profile, layers);
    put_collective_layers(report, layers);
    return layers;
}

const struct page_part page_part_matrix = {.name = "matrix", .build = build};
