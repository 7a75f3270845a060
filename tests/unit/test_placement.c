/* The partitioner against brute force, and placements with collectives, loads and domains. */
#include "analysis/placement/binding.h"
#include "analysis/placement/partition/steps.h"
#include "base/memory.h"
#include "profile/graph/graph_builder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

struct random_graph {
    int32_t vertices, edges;
    uint64_t seed;
};

static void list_random(struct cut_graph_builder *builder, const void *source)
{
    const struct random_graph *wanted = source;
    uint64_t state = wanted->seed;
    for (int32_t i = 0; i < wanted->edges; i++) {
        int32_t a = random_below(&state, wanted->vertices);
        int32_t b = random_below(&state, wanted->vertices);
        cut_graph_add(builder, a, b, 1 + random_below(&state, 1000));
    }
}

static struct cut_graph *random_graph(int32_t vertices, int32_t edges, uint64_t seed)
{
    return cut_graph_build(vertices, list_random, &(struct random_graph){vertices, edges, seed});
}

/* Tries every part with room for each vertex from `v` on, unless the cut already passes `best`. */
static void brute_force(const struct cut_graph *graph, int32_t *room, int32_t parts, int32_t *part,
                        int32_t v, int64_t cut, int64_t *best)
{
    if (cut >= *best)
        return;
    if (v == graph->vertices)
        *best = cut;
    for (int32_t p = 0; p < parts; p++) {
        if (!room[p])
            continue;
        int64_t more = 0;
        EDGES_OF (edge, graph, v)
            more += graph->to[edge] < v && part[graph->to[edge]] != p ? graph->weight[edge] : 0;
        part[v] = p;
        room[p]--;
        brute_force(graph, room, parts, part, v + 1, cut + more, best);
        room[p]++;
    }
}

static void test_small_cases_equal_brute_force(void **state)
{
    (void)state;
    static const struct {
        int32_t vertices, parts, sizes[4];
    } cases[] = {{7, 3, {3, 3, 1}},  {12, 4, {3, 3, 3, 3}}, {13, 3, {6, 2, 5}},
                 {18, 3, {6, 6, 6}}, {19, 3, {8, 8, 3}},    {22, 2, {11, 11}}};
    for (uint64_t seed = 0; seed < 2 * COUNT_OF(cases); seed++) {
        int32_t count = cases[seed / 2].vertices, part[22];
        struct parts parts = {cases[seed / 2].parts, cases[seed / 2].sizes};
        struct cut_graph *graph = random_graph(count, count * (seed % 2 ? 4 : 2), seed);
        int32_t *room = numbers_copy(parts.sizes, parts.count);
        int64_t best = INT64_MAX;
        brute_force(graph, room, parts.count, part, 0, 0, &best);
        partition(graph, parts, &(struct partition_options){.no_library = true}, part);
        assert_true(nodes_hold(parts, part, count));
        assert_int_equal(cut_graph_cut(graph, part), best);
        free(room);
        cut_graph_destroy(graph);
    }
}

/* Sparse graphs fall apart into pieces and lone vertices. */
static void test_every_step_keeps_exact_sizes(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 60; seed++) {
        uint64_t random = seed;
        int32_t sizes[12], count = 0, part[12 * 40];
        struct parts parts = {2 + random_below(&random, 11), sizes};
        for (int32_t p = 0; p < parts.count; p++)
            count += sizes[p] = random_below(&random, 40) + (p == 0);
        struct cut_graph *graph = random_graph(count, count * (int32_t)(seed % 6) / 2, seed);
        start_by_bisection(graph, parts, 2, &random, NULL, part);
        assert_true(nodes_hold(parts, part, count));
        refine_annealing(graph, parts, 20, 0.3, &random, NULL, part);
        assert_true(nodes_hold(parts, part, count));
        int64_t cut = cut_graph_cut(graph, part);
        refine_pairs(graph, parts, 2, NULL, part);
        refine_swaps(graph, parts, 5000, 0.3, &random, part);
        assert_true(nodes_hold(parts, part, count) && cut_graph_cut(graph, part) <= cut);
        if (start_by_scotch(graph, parts, part))
            assert_true(nodes_hold(parts, part, count));
        cut_graph_destroy(graph);
    }
}

/* A periodic square in which each rank sends `bytes` to the next in its row and its column. */
static struct comm_graph *square(int32_t side, double along_rows, double along_columns)
{
    struct graph_builder builder = {0};
    for (int32_t rank = 0; rank < side * side; rank++) {
        graph_builder_add(&builder, rank, rank / side * side + (rank + 1) % side, along_rows, 1,
                          NULL);
        graph_builder_add(&builder, rank, (rank + side) % (side * side), along_columns, 1, NULL);
    }
    return graph_builder_finish(&builder);
}

static void add_on_columns(struct comm_graph *graph, int32_t side, const char *operation,
                           double pair_bytes)
{
    for (int32_t column = 0; column < side; column++) {
        int32_t *members = xcalloc(side, sizeof *members);
        for (int32_t row = 0; row < side; row++)
            members[row] = row * side + column;
        VEC_PUSH(&graph->groups, (struct graph_group){side, members});
        VEC_PUSH(&graph->collectives,
                 (struct graph_collective){.operation = xstrdup(operation),
                                           .shape = SHAPE_ALL_TO_ALL,
                                           .root = PEER_NONE,
                                           .group = column,
                                           .bytes = pair_bytes * side * (side - 1)});
    }
}

static const int32_t eights[] = {8, 8, 8, 8, 8, 8, 8, 8};

static void test_an_all_to_all_stays_on_a_node(void **state)
{
    (void)state;
    struct comm_graph *graph = square(8, 100, 10);
    add_on_columns(graph, 8, "MPI_Alltoall", 50);
    int32_t node_of[64];
    struct place_traffic *traffic = place_traffic_create(graph);
    struct place_request request = {
        .traffic = traffic, .nodes = {8, eights}, .effort = EFFORT_FULL};
    const char *method;
    assert_int_equal(place_solve(&request, node_of, &method, NULL), 8);
    for (int32_t rank = 8; rank < 64; rank++)
        assert_int_equal(node_of[rank], node_of[rank - 8]);
    assert_true(place_traffic_off_node(traffic, node_of, 8) == 64 * 100);
    request.nodes = (struct node_set){7, eights};
    assert_int_equal(place_solve(&request, node_of, &method, NULL), -1);
    place_traffic_destroy(traffic);
    comm_graph_destroy(graph);
}

static void test_an_allreduce_moves_its_buffer_about_twice(void **state)
{
    (void)state;
    struct comm_graph *graph = square(8, 0, 0);
    add_on_columns(graph, 8, "MPI_Allreduce", 1000);
    struct place_traffic *traffic = place_traffic_create(graph);
    assert_true(traffic->collective_bytes == 64 * 1000 * 2.0 * 7 / 8);
    place_traffic_destroy(traffic);
    comm_graph_destroy(graph);
}

/* The first half of the ranks is in daylight, and works three times as hard. */
static void test_half_lit_earth(void **state)
{
    (void)state;
    struct comm_graph *graph = square(8, 100, 100);
    struct place_traffic *traffic = place_traffic_create(graph);
    double load[64], off_node[2];
    for (int32_t rank = 0; rank < 64; rank++)
        load[rank] = rank < 32 ? 3 : 1;
    struct node_topology *topology = topology_assume(8);
    topology->numas = topology->sockets = 2;
    VEC_FOR (cpu, &topology->cpus)
        cpu->numa = cpu->socket = cpu->core / 4;
    const struct node_topology *topologies[8];
    for (int node = 0; node < 8; node++)
        topologies[node] = topology;

    for (int mixed = 0; mixed < 2; mixed++) {
        struct comparison_request request = {
            .place = {.traffic = traffic, .nodes = {8, eights}, .level = {load, mixed, 0.05}},
            .load = load};
        struct comparison *comparison = comparison_create(&request, NULL);
        assert_true(comparison->before->max_load == 24 && comparison->after->max_load == 16);
        off_node[mixed] = comparison->after->off_node_bytes;
        struct binding *binding = binding_create(&(struct binding_request){
            traffic, comparison->after, topologies, 1, request.place.level, mixed});
        assert_true(binding->ascending.max_load == 12 && binding->chosen.max_load == 8);
        binding_destroy(binding);
        comparison_destroy(comparison);
    }
    /* Pairs of 2 x 2 blocks, one lit and one dark, keep half of the bytes on the node. */
    assert_true(off_node[1] <= traffic->bytes / 2 && off_node[1] <= off_node[0]);
    topology_destroy(topology);
    place_traffic_destroy(traffic);
    comm_graph_destroy(graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_small_cases_equal_brute_force),
        cmocka_unit_test(test_every_step_keeps_exact_sizes),
        cmocka_unit_test(test_an_all_to_all_stays_on_a_node),
        cmocka_unit_test(test_an_allreduce_moves_its_buffer_about_twice),
        cmocka_unit_test(test_half_lit_earth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
