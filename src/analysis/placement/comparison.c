/* Measures placements side by side. */
#include "analysis/placement/comparison.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double worthwhile = 0.01;

/* The node of each rank, which the caller frees; NULL if a rank was not recorded. */
static int32_t *recorded_placement(const struct profile *profile)
{
    if (!profile || profile->measured_ranks < profile->rank_count)
        return NULL;
    int32_t *node_of = xcalloc(profile->rank_count, sizeof *node_of);
    for (int32_t rank = 0; rank < profile->rank_count; rank++)
        node_of[rank] = (int32_t)profile->ranks[rank].node;
    return node_of;
}

int32_t recorded_capacity(const struct profile *profile, size_t node)
{
    const struct profile_node *nodes = profile->nodes.items;
    bool part_filled = node + 1 == profile->nodes.count && nodes[node].cpus == nodes[0].cpus &&
                       nodes[node].ranks.count < nodes[0].ranks.count;
    for (size_t other = 1; part_filled && other < node; other++)
        part_filled = nodes[other].ranks.count == nodes[0].ranks.count;
    return (int32_t)nodes[part_filled ? 0 : node].ranks.count;
}

double *recorded_load(const struct profile *profile, bool memory)
{
    if (!profile)
        return NULL;
    double *load = xcalloc(profile->rank_count, sizeof *load);
    for (int32_t rank = 0; rank < profile->rank_count; rank++) {
        const struct profile_rank *own = &profile->ranks[rank];
        load[rank] = memory ? (double)own->peak_resident_bytes : own->computation;
        if (own->state == RANK_MISSING || !(load[rank] >= 0)) {
            free(load);
            return NULL;
        }
    }
    return load;
}

static double off_group_bytes(const struct comparison_request *request, const struct placement *row)
{
    const struct place_traffic *traffic = request->place.traffic;
    const int32_t *groups = request->place.nodes.groups;
    if (!groups)
        return NAN;
    int32_t *group_of = xcalloc(traffic->graph->ranks, sizeof *group_of), count = 0;
    for (int32_t rank = 0; rank < traffic->graph->ranks; rank++) {
        group_of[rank] = groups[row->node_of[rank]];
        count = group_of[rank] < count ? count : group_of[rank] + 1;
    }
    double bytes = place_traffic_off_node(traffic, group_of, count);
    free(group_of);
    return bytes;
}

static void measure(const struct comparison_request *request, struct placement *row)
{
    const struct place_traffic *traffic = request->place.traffic;
    row->nodes = xcalloc(row->node_count, sizeof *row->nodes);
    for (int32_t rank = 0; rank < traffic->graph->ranks; rank++) {
        row->nodes[row->node_of[rank]].ranks++;
        row->nodes[row->node_of[rank]].load += request->load ? request->load[rank] : NAN;
    }
    struct node_traffic *flows = place_traffic_by_node(traffic, row->node_of, row->node_count);
    row->max_load = NAN;
    for (int32_t node = 0; node < row->node_count; node++) {
        row->nodes[node].traffic = flows[node];
        row->on_node_bytes += flows[node].on_node;
        row->off_node_bytes += flows[node].sent;
        if (flows[node].sent > flows[row->busiest].sent)
            row->busiest = node;
        row->max_load = fmax(row->max_load, row->nodes[node].load);
        row->mean_load += row->nodes[node].load / row->node_count;
    }
    free(flows);
    row->node_pairs = cut_graph_joined_parts(traffic->cut, row->node_of, row->node_count);
}

/* Most jobs run in SMP order, which is the first row. Returns whether `row` took its figures. */
static bool copy_if_same(const struct comparison *comparison, struct placement *row)
{
    const struct placement *first = comparison->rows.items;
    if (row == first || row->node_count != first->node_count ||
        memcmp(row->node_of, first->node_of, comparison->ranks * sizeof *row->node_of) != 0)
        return false;
    struct placement copy = *first;
    copy.name = row->name;
    copy.file = row->file;
    copy.cray_method = row->cray_method;
    copy.node_of = row->node_of;
    copy.nodes = memcpy(xcalloc(row->node_count, sizeof *row->nodes), first->nodes,
                        row->node_count * sizeof *row->nodes);
    *row = copy;
    return true;
}

/* The row is valid until the next is added. */
static struct placement *add_row(struct comparison *comparison, const char *name, int cray_method,
                                 int32_t nodes)
{
    VEC_PUSH(&comparison->rows, (struct placement){
                                    .name = name,
                                    .cray_method = cray_method,
                                    .node_of = xcalloc(comparison->ranks, sizeof(int32_t)),
                                    .node_count = nodes,
                                });
    return &comparison->rows.items[comparison->rows.count - 1];
}

/* Returns the position of the row that the optimised one is held against. */
static size_t add_known(struct comparison *comparison, const struct comparison_request *request,
                        struct parts filled)
{
    struct parts room = {filled.count, request->place.nodes.capacities};
    int32_t ranks = comparison->ranks;
    partition_in_order(filled, NULL, add_row(comparison, "smp", 1, filled.count)->node_of);
    nodes_deal(room, ranks, false, add_row(comparison, "round-robin", 0, filled.count)->node_of);
    nodes_deal(room, ranks, true, add_row(comparison, "folded", 2, filled.count)->node_of);
    size_t before = 0;
    int32_t *ran = recorded_placement(request->profile);
    if (ran) {
        if ((int32_t)request->profile->nodes.count == room.count && nodes_hold(room, ran, ranks))
            before = comparison->rows.count;
        VEC_PUSH(&comparison->rows,
                 (struct placement){.name = "as-run",
                                    .cray_method = -1,
                                    .node_of = ran,
                                    .node_count = (int32_t)request->profile->nodes.count});
    }
    for (size_t i = 0; i < request->file_count; i++) {
        struct placement *row = add_row(comparison, "file", 3, filled.count);
        row->file = request->files[i].path;
        partition_in_order(filled, request->files[i].order, row->node_of);
    }
    return before;
}

static int add_optimised(struct comparison *comparison, const struct comparison_request *request,
                         size_t before, struct error *err)
{
    struct place_request place = request->place;
    const int32_t **rivals = xcalloc(comparison->rows.count + 1, sizeof *rivals);
    place.rivals = rivals;
    place.rival_count = 0;
    rivals[place.rival_count++] = comparison->rows.items[before].node_of; /* it wins a tie */
    VEC_FOR (row, &comparison->rows) {
        if (row->file)
            rivals[place.rival_count++] = row->node_of;
    }
    struct placement *row = add_row(comparison, "optimised", 3, 0);
    struct progress progress = progress_begin("Placing the ranks", 0);
    place.progress = &progress;
    row->node_count = place_solve(&place, row->node_of, &comparison->method, err);
    progress_end(&progress);
    free(rivals);
    return row->node_count < 0 ? -1 : 0;
}

static bool gains(double before, double after)
{
    return after < before * (1 - worthwhile);
}

static bool is_already_good(const struct comparison *comparison, const struct place_request *place)
{
    const struct placement *before = comparison->before, *after = comparison->after;
    if (place->servers.ranks.count ||
        (place->level.load && gains(before->max_load, after->max_load)))
        return false;
    return (place->level.load && !place->level.mixed) ||
           !(gains(before->off_node_bytes, after->off_node_bytes) ||
             gains(before->off_group_bytes, after->off_group_bytes));
}

struct comparison *comparison_create(const struct comparison_request *request, struct error *err)
{
    const struct place_traffic *traffic = request->place.traffic;
    int32_t *sizes, used = nodes_fill(request->place.nodes, traffic->graph->ranks, &sizes, err);
    if (used < 0)
        return NULL;
    struct comparison *comparison = xcalloc(1, sizeof *comparison);
    *comparison = (struct comparison){
        .ranks = traffic->graph->ranks,
        .bytes = traffic->bytes,
        .collective_bytes = traffic->collective_bytes,
        .world_bytes = traffic->world_bytes,
        .load_is_memory = request->load_is_memory,
    };
    size_t before = add_known(comparison, request, (struct parts){used, sizes});
    free(sizes);
    if (add_optimised(comparison, request, before, err) < 0) {
        comparison_destroy(comparison);
        return NULL;
    }
    comparison->before = &comparison->rows.items[before];
    comparison->after = &comparison->rows.items[comparison->rows.count - 1];
    VEC_FOR (row, &comparison->rows) {
        if (!copy_if_same(comparison, row))
            measure(request, row);
        bool elsewhere = row->cray_method < 0 && row != comparison->before;
        row->off_group_bytes = elsewhere ? NAN : off_group_bytes(request, row);
    }
    comparison->already_good = is_already_good(comparison, &request->place);
    return comparison;
}

void comparison_destroy(struct comparison *comparison)
{
    if (!comparison)
        return;
    VEC_FOR (row, &comparison->rows) {
        free(row->node_of);
        free(row->nodes);
    }
    free(comparison->rows.items);
    free(comparison);
}
