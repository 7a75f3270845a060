/* Lays out a slot of CPUs for each rank of a node, then partitions the ranks over the domains. */
#include "analysis/placement/binding.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum {
    FULL_EFFORT_NODES = 2 /* up to this many are searched fully */
};

enum domain_level {
    BY_NUMA,
    BY_SOCKET,
    BY_NODE,
};

struct layout {
    int32_t slots, domains;
    struct cpu_span *spans;   /* by slot, a domain's together */
    int32_t *sizes, *sockets; /* by domain */
};

typedef VEC(struct cpu_span) span_list;

/* What threads are given: whole cores, or hardware threads. */
static span_list units_of(const struct node_topology *topology, bool cores)
{
    span_list units = {0};
    const struct node_cpu *cpus = topology->cpus.items;
    for (int32_t i = 0; i < (int32_t)topology->cpus.count; i++) {
        if (cores && i && cpus[i].core == cpus[i - 1].core)
            units.items[units.count - 1].last = i;
        else
            VEC_PUSH(&units, (struct cpu_span){i, i});
    }
    return units;
}

/* Runs of units, as positions among them. */
static span_list domains_of(const struct node_topology *topology, const span_list *units,
                            enum domain_level level)
{
    span_list domains = {0};
    const struct node_cpu *last = NULL;
    for (int32_t i = 0; i < (int32_t)units->count; i++) {
        const struct node_cpu *cpu = &topology->cpus.items[units->items[i].first];
        if (!last || (level <= BY_SOCKET && cpu->socket != last->socket) ||
            (level == BY_NUMA && cpu->numa != last->numa))
            VEC_PUSH(&domains, (struct cpu_span){i, i});
        domains.items[domains.count - 1].last = i;
        last = cpu;
    }
    return domains;
}

/* Fails if whole slots do not fit within the domains; the node as one domain is overloaded
 * instead. */
static bool lay_out_by(const struct node_topology *topology, const span_list *units,
                       enum domain_level level, int32_t threads, struct layout *layout)
{
    span_list domains = domains_of(topology, units, level);
    int32_t count = layout->domains = (int32_t)domains.count, total = 0;
    int32_t *room = xcalloc(count, sizeof *room), *domain = xcalloc(layout->slots, sizeof *domain);
    for (int32_t d = 0; d < count; d++) {
        int32_t length = domains.items[d].last - domains.items[d].first + 1;
        total += room[d] = level == BY_NODE ? layout->slots : length / threads;
    }
    bool fits = total >= layout->slots;
    if (fits)
        nodes_deal((struct parts){count, room}, layout->slots, false, domain);
    for (int32_t i = 0; fits && i < layout->slots; i++)
        layout->sizes[domain[i]]++;
    for (int32_t d = 0, slot = 0; fits && d < count; d++) {
        const struct cpu_span *own = units->items + domains.items[d].first;
        int32_t length = domains.items[d].last - domains.items[d].first + 1;
        int32_t width = threads < length ? threads : length;
        layout->sockets[d] = topology->cpus.items[own->first].socket;
        for (int32_t i = 0; i < layout->sizes[d]; i++) {
            int32_t start = i % (length / width) * width;
            layout->spans[slot++] =
                (struct cpu_span){own[start].first, own[start + width - 1].last};
        }
    }
    free(domain);
    free(room);
    free(domains.items);
    return fits;
}

static struct layout lay_out(const struct node_topology *topology, int32_t ranks, int32_t threads)
{
    size_t most = (size_t)topology->numas + topology->sockets;
    struct layout layout = {ranks, 0, xcalloc(ranks, sizeof *layout.spans),
                            xcalloc(most, sizeof(int32_t)), xcalloc(most, sizeof(int32_t))};
    span_list units = units_of(topology, (int64_t)ranks * threads <= topology->cores);
    for (int level = BY_NUMA; !lay_out_by(topology, &units, level, threads, &layout); level++)
        continue;
    free(units.items);
    return layout;
}

static void layout_clear(struct layout *layout)
{
    free(layout->spans);
    free(layout->sizes);
    free(layout->sockets);
}

/* Returns the slot of each vertex. */
static int32_t *seat(const struct cut_graph *graph, const struct layout *layout,
                     struct level_goal level, enum effort effort)
{
    struct parts parts = {layout->domains, layout->sizes};
    int32_t *domain = xcalloc(graph->vertices, sizeof *domain);
    partition(graph, parts, &(struct partition_options){.effort = effort}, domain);
    level_loads(graph, parts, NULL, level, domain);
    if (layout->domains > layout->sockets[layout->domains - 1] + 1)
        partition_regroup(graph, parts, layout->sockets, effort, domain);
    struct members members = members_of(domain, graph->vertices, parts.count);
    for (int32_t slot = 0; slot < graph->vertices; slot++)
        domain[members.items[slot]] = slot;
    members_clear(&members);
    return domain;
}

struct binder {
    const struct binding_request *request;
    struct binding *binding;
    struct members ascending;
    int32_t *scratch, *local; /* by rank; `local` is its position among its node's */
    struct progress progress;
};

static void list_local_edges(struct cut_graph_builder *builder, const void *source)
{
    const struct binder *binder = source;
    const struct cut_graph *graph = binder->request->traffic->cut;
    const int32_t *node_of = binder->request->placement->node_of;
    for (int32_t rank = 0; rank < graph->vertices; rank++) {
        EDGES_OF (edge, graph, rank) {
            int32_t other = graph->to[edge];
            if (rank < other && node_of[rank] == node_of[other])
                cut_graph_add(builder, binder->local[rank], binder->local[other],
                              graph->weight[edge]);
        }
    }
}

static void add_figures(const struct binder *binder, const struct cut_graph *graph,
                        const struct layout *layout, const int32_t *ranks, const int32_t *slot_of,
                        struct numa_figures *figures)
{
    const double *load = binder->request->level.load;
    int32_t *domain_at = xcalloc(layout->slots, sizeof *domain_at);
    int32_t *domain = xcalloc(graph->vertices, sizeof *domain);
    double *loads = xcalloc(layout->domains, sizeof *loads);
    partition_in_order((struct parts){layout->domains, layout->sizes}, NULL, domain_at);
    for (int32_t i = 0; i < graph->vertices; i++) {
        domain[i] = domain_at[slot_of ? slot_of[i] : i];
        figures->max_load =
            fmax(figures->max_load, loads[domain[i]] += load ? load[ranks[i]] : NAN);
    }
    figures->crossing_bytes +=
        (double)cut_graph_cut(graph, domain) / binder->request->traffic->scale;
    free(loads);
    free(domain);
    free(domain_at);
}

/* `shared` has the slot of each local rank, or is NULL if the node may choose its own. */
static void bind_node(struct binder *binder, int32_t node, const struct layout *layout,
                      const int32_t *shared)
{
    const struct binding_request *request = binder->request;
    struct binding *binding = binder->binding;
    progress_update(&binder->progress, node);
    const int32_t *ranks = binder->ascending.items + binder->ascending.first[node];
    int32_t count = members_count(&binder->ascending, node);
    struct cut_graph *graph = cut_graph_among(request->traffic->cut, ranks, count, binder->scratch);
    int32_t *own = NULL;
    if (!shared) {
        double *load = xcalloc(count, sizeof *load);
        struct level_goal level = request->level;
        for (int32_t i = 0; level.load && i < count; i++)
            load[i] = level.load[ranks[i]];
        level.load = level.load ? load : NULL;
        bool few = request->placement->node_count <= FULL_EFFORT_NODES;
        own = seat(graph, layout, level, few ? EFFORT_FULL : EFFORT_QUICK);
        free(load);
    }
    const int32_t *slot_of = shared ? shared : own;
    for (int32_t i = 0; i < count; i++) {
        binding->spans[ranks[i]] = layout->spans[slot_of[i]];
        if (count == layout->slots)
            binding->order.items[binding->order.first[node] + slot_of[i]] = ranks[i];
    }
    add_figures(binder, graph, layout, ranks, NULL, &binding->ascending);
    add_figures(binder, graph, layout, ranks, slot_of, &binding->chosen);
    int64_t threads = (int64_t)count * request->threads;
    binding->shares_cores |= threads > request->topologies[node]->cores;
    if (threads > (int64_t)request->topologies[node]->cpus.count && binding->overloaded < 0)
        binding->overloaded = node;
    cut_graph_destroy(graph);
    free(own);
}

/* One seating for all nodes, from the sum of their graphs and of their loads. */
static void bind_alike(struct binder *binder)
{
    const struct binding_request *request = binder->request;
    int32_t ranks = request->traffic->graph->ranks, most = 0;
    double *load = xcalloc(ranks, sizeof *load);
    for (int32_t at = 0; at < ranks; at++) {
        int32_t rank = binder->ascending.items[at];
        int32_t local = at - binder->ascending.first[request->placement->node_of[rank]];
        binder->local[rank] = local;
        load[local] += request->level.load ? request->level.load[rank] : 0;
        most = local < most ? most : local + 1;
    }
    struct level_goal level = request->level;
    level.load = level.load ? load : NULL;
    struct cut_graph *sum = cut_graph_build(most, list_local_edges, binder);
    struct layout layout = lay_out(request->topologies[0], most, request->threads);
    int32_t *shared = seat(sum, &layout, level, EFFORT_FULL);
    for (int32_t node = 0; node < request->placement->node_count; node++)
        bind_node(binder, node, &layout, shared);
    free(shared);
    layout_clear(&layout);
    cut_graph_destroy(sum);
    free(load);
}

struct binding *binding_create(const struct binding_request *request)
{
    const struct placement *placement = request->placement;
    int32_t ranks = request->traffic->graph->ranks;
    struct binding *binding = xcalloc(1, sizeof *binding);
    *binding = (struct binding){
        .order = members_of(placement->node_of, ranks, placement->node_count),
        .spans = xcalloc(ranks, sizeof *binding->spans),
        .overloaded = -1,
        .ascending.max_load = NAN,
        .chosen.max_load = NAN,
    };
    struct binder binder = {request,
                            binding,
                            members_of(placement->node_of, ranks, placement->node_count),
                            xcalloc(ranks, sizeof(int32_t)),
                            xcalloc(ranks, sizeof(int32_t)),
                            progress_begin("Choosing cores", placement->node_count)};
    if (request->same_on_all_nodes)
        bind_alike(&binder);
    for (int32_t node = 0; !request->same_on_all_nodes && node < placement->node_count; node++) {
        struct layout layout =
            lay_out(request->topologies[node], placement->nodes[node].ranks, request->threads);
        bind_node(&binder, node, &layout, NULL);
        layout_clear(&layout);
    }
    progress_end(&binder.progress);
    members_clear(&binder.ascending);
    free(binder.scratch);
    free(binder.local);
    return binding;
}

void binding_destroy(struct binding *binding)
{
    if (!binding)
        return;
    members_clear(&binding->order);
    free(binding->spans);
    free(binding);
}
