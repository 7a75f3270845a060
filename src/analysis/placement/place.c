/* Chooses a node for each rank: sets I/O servers aside, partitions the rest, then levels loads. */
#include "analysis/placement/place.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* A grid that holds this share of the traffic makes the slow general search pointless. */
static const double dominant_share = 0.9;

static struct lattice lattice_of(const struct place_request *request)
{
    const struct pattern_term *term = request->pattern ? pattern_main_grid(request->pattern) : NULL;
    if (!term)
        return (struct lattice){0};
    struct lattice lattice = {
        .axes = term->grid->axes,
        .vertex_at = term->grid->rank_at,
        .dominant = term->bytes >= dominant_share * request->traffic->bytes,
    };
    _Static_assert(sizeof lattice.dims == sizeof term->grid->dims, "a lattice holds any grid");
    memcpy(lattice.dims, term->grid->dims, sizeof lattice.dims);
    return lattice;
}

/* The rival, or the dealt order, that has these sizes and the least cut. The caller frees it. */
static int32_t *best_rival(const struct place_request *request, struct parts parts)
{
    const struct cut_graph *graph = request->traffic->cut;
    int32_t *dealt = xcalloc(graph->vertices, sizeof *dealt), *best = NULL;
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < request->rival_count + 3; i++) {
        const int32_t *rival = i < request->rival_count ? request->rivals[i] : dealt;
        if (i == request->rival_count)
            partition_in_order(parts, NULL, dealt);
        else if (i > request->rival_count)
            nodes_deal(parts, graph->vertices, i == request->rival_count + 2, dealt);
        if (!nodes_hold(parts, rival, graph->vertices) ||
            (best && memcmp(best, rival, graph->vertices * sizeof *best) == 0))
            continue;
        int64_t cut = cut_graph_cut_below(graph, rival, least);
        if (cut < least) {
            least = cut;
            free(best);
            best = numbers_copy(rival, graph->vertices);
        }
    }
    free(dealt);
    return best;
}

static const char *arrange(const struct place_request *request, const struct cut_graph *graph,
                           struct parts parts, struct partition_options options,
                           struct level_goal level, int32_t *part)
{
    bool for_traffic = !level.load || level.mixed;
    options.effort = for_traffic ? request->effort : EFFORT_QUICK;
    options.no_library = request->no_library;
    options.progress = request->progress;
    const char *method = partition(graph, parts, &options, part);
    level_loads(graph, parts, request->nodes.capacities, level, part);
    if (request->nodes.groups)
        partition_regroup(graph, parts, request->nodes.groups, request->effort, part);
    return !level.load ? method : level.mixed ? "balancing and partitioning" : "balancing";
}

/* Large collectives are only sampled in the graph, so the last word is the exact measure's. */
static void prefer_rival(const struct place_request *request, struct parts parts,
                         const int32_t *rival, int32_t *node_of)
{
    const struct place_traffic *traffic = request->traffic;
    if (traffic->collective_bytes > 0 && !request->level.load &&
        place_traffic_off_node(traffic, rival, parts.count) <
            place_traffic_off_node(traffic, node_of, parts.count))
        memcpy(node_of, rival, traffic->graph->ranks * sizeof *node_of);
}

static const char *place_all(const struct place_request *request, struct parts parts,
                             int32_t *node_of)
{
    int32_t *rival = best_rival(request, parts);
    struct partition_options options = {.lattice = lattice_of(request), .start = rival};
    const char *method =
        arrange(request, request->traffic->cut, parts, options, request->level, node_of);
    prefer_rival(request, parts, rival, node_of);
    free(rival);
    return method;
}

/* Places the ranks that are no servers, and gives the others the node -1. */
static const char *place_compute(const struct place_request *request, struct parts parts,
                                 int32_t *node_of)
{
    int32_t ranks = request->traffic->graph->ranks, count = 0;
    int32_t *kept = xcalloc(ranks, sizeof *kept), *part = xcalloc(ranks, sizeof *part);
    double *load = xcalloc(ranks, sizeof *load);
    for (int32_t rank = 0; rank < ranks; rank++) {
        node_of[rank] = ranges_contain(&request->servers.ranks, rank) ? -1 : count;
        if (node_of[rank] < 0)
            continue;
        load[count] = request->level.load ? request->level.load[rank] : 0;
        kept[count++] = rank;
    }
    struct partition_options options = {.lattice = lattice_of(request)};
    int32_t cells = options.lattice.axes ? pattern_main_grid(request->pattern)->grid->cells : 0;
    int32_t *vertex_at = xcalloc(cells, sizeof *vertex_at);
    for (int32_t cell = 0; cell < cells; cell++)
        vertex_at[cell] = node_of[options.lattice.vertex_at[cell]];
    options.lattice.vertex_at = vertex_at;

    struct cut_graph *graph = cut_graph_among(request->traffic->cut, kept, count, part);
    struct level_goal level = request->level;
    level.load = level.load ? load : NULL;
    const char *method = arrange(request, graph, parts, options, level, part);
    for (int32_t i = 0; i < count; i++)
        node_of[kept[i]] = part[i];
    cut_graph_destroy(graph);
    free(vertex_at);
    free(load);
    free(part);
    free(kept);
    return method;
}

int32_t place_solve(const struct place_request *request, int32_t *node_of, const char **method,
                    struct error *err)
{
    struct seating seating;
    int status = servers_seat(&request->servers, request->nodes, request->traffic->graph->ranks,
                              &seating, err);
    struct parts parts = {seating.nodes, seating.compute};
    if (status == 0 && !request->servers.ranks.count) {
        *method = place_all(request, parts, node_of);
    } else if (status == 0) {
        while (parts.count > 1 && !parts.sizes[parts.count - 1])
            parts.count--;
        *method = place_compute(request, parts, node_of);
        servers_assign(&request->servers, &seating, request->traffic->cut, node_of);
    }
    free(seating.compute);
    free(seating.servers);
    return status < 0 ? -1 : seating.nodes;
}
