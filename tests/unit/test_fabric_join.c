/* Routes, and jobs' traffic on links. */
#include "fabric/join.h"
#include "fabric/route.h"
#include "fabric_fixture.h"
#include "profile/graph/comm_graph.h"

/* Rank R is on host n<hosts[R]>, and the job lasts 2 s. */
static struct fabric_job job_on(const char *hosts)
{
    struct fabric_job job = {xstrdup("job"), 2};
    for (; *hosts; hosts++)
        VEC_PUSH(&job.rank_hosts, names_add(&job.hosts, (char[]){'n', *hosts, 0}));
    return job;
}

static void broken_tables_name_the_switch(void **state)
{
    (void)state;
    static const struct {
        uint8_t port;
        const char *text;
    } cases[] = {{FABRIC_NO_ROUTE, "spine0 (0x00000000000000c8) has no entry"},
                 {9, "sends it to a port without a link"},
                 {1, "is on a loop"}};
    struct fabric *fabric = tree_create((struct tree){2, 4, 2});
    struct fabric_route route;
    struct error err;
    uint32_t from = fabric_endpoint(fabric, "n0", &err), to = fabric_endpoint(fabric, "n4", &err);
    assert_int_equal(fabric_route(fabric, from, to, &route, &err), 0);
    assert_int_equal(route.count, 4);
    assert_int_equal(fabric->nodes.items[fabric_node_by_guid(fabric, SPINE)].tier, 2);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        fabric->nodes.items[fabric_node_by_guid(fabric, SPINE)].table[5] = cases[i].port;
        assert_int_equal(fabric_route(fabric, from, to, &route, &err), -1);
        assert_contains(err.text, cases[i].text);
    }
    fabric_destroy(fabric);
}

static void two_jobs_share_an_uplink(void **state)
{
    (void)state;
    struct fabric *fabric = tree_create((struct tree){2, 4, 2});
    struct fabric_job jobs[] = {job_on("0049"), job_on("16")};
    VEC_PUSH(&jobs[0].flows, (struct fabric_flow){0, 2, 100});
    VEC_PUSH(&jobs[0].flows, (struct fabric_flow){1, 2, 300});
    VEC_PUSH(&jobs[0].flows, (struct fabric_flow){0, 1, 50});
    VEC_PUSH(&jobs[0].flows, (struct fabric_flow){0, 3, 70});
    VEC_PUSH(&jobs[1].flows, (struct fabric_flow){0, 1, 1000});
    struct fabric_join *join = fabric_join_create(fabric, jobs, 2);
    uint32_t uplink = fabric_port_by_guid(fabric, LEAF, 5), back = fabric->ports.items[uplink].peer;
    assert_close(fabric_join_rate(join, uplink), 700);
    assert_close(fabric_join_rate(join, back), 0);
    assert_int_equal(fabric_join_cause(join, uplink), 1);
    assert_int_equal(fabric_join_cause(join, back), INDEX_NONE);
    assert_close(fabric_join_unexplained(join, uplink, 1000), 0.3);
    assert_close(fabric_join_unexplained(join, uplink, 600), 0);
    assert_true(isnan(fabric_join_unexplained(join, uplink, NAN)));

    const struct fabric_job_links *links = &join->links[0];
    assert_int_equal(links->shares.count, 4);
    assert_true(links->routed_rate == 200 && links->local_rate == 25 && links->unrouted_rate == 35);
    assert_int_equal(links->caveats, CAVEAT_UNKNOWN_HOSTS | CAVEAT_MAYBE_ADAPTIVE);
    struct fabric_pair pair;
    assert_int_equal(fabric_join_pairs(fabric, &jobs[0], uplink, &pair, 1), 2);
    assert_true(pair.from == 1 && pair.to == 2 && pair.rate == 150);
    fabric_join_destroy(join);

    fabric->nodes.items[fabric_node_by_guid(fabric, LEAF)].adaptive = true;
    fabric->nodes.items[fabric_node_by_guid(fabric, SPINE)].table[7] = FABRIC_NO_ROUTE;
    join = fabric_join_create(fabric, jobs, 2);
    assert_int_equal(join->links[0].caveats, CAVEAT_UNKNOWN_HOSTS | CAVEAT_ADAPTIVE);
    assert_int_equal(join->links[1].caveats, CAVEAT_NO_ROUTE);
    assert_close(fabric_join_rate(join, uplink), 200);
    fabric_join_destroy(join);
    fabric_job_clear(&jobs[0]);
    fabric_job_clear(&jobs[1]);
    fabric_destroy(fabric);
}

static void an_exchange_equals_its_pairs(void **state)
{
    (void)state;
    for (int rails = 1; rails <= 2; rails++) {
        struct fabric *fabric = tree_create((struct tree){4, 3, 2, rails});
        struct fabric_job jobs[] = {job_on("00123335xy"), job_on("00123335xy")};
        struct fabric_exchange exchange = {.bytes = 6};
        for (int32_t from = 0; from < 10; from++) {
            VEC_PUSH(&exchange.members, from);
            for (int32_t to = 0; to < 10; to++)
                if (to != from)
                    VEC_PUSH(&jobs[1].flows, (struct fabric_flow){from, to, 6});
        }
        VEC_PUSH(&jobs[0].exchanges, exchange);
        struct fabric_join *join = fabric_join_create(fabric, jobs, 2);
        const struct fabric_job_links *quick = &join->links[0], *plain = &join->links[1];
        assert_close(quick->routed_rate, plain->routed_rate);
        assert_close(quick->local_rate, plain->local_rate);
        assert_close(quick->routed_rate + quick->local_rate + quick->unrouted_rate, 90 * 3);
        assert_int_equal(quick->caveats, plain->caveats);
        assert_int_equal(!!(quick->caveats & CAVEAT_RAILS), rails > 1);
        assert_int_equal(quick->shares.count, plain->shares.count);
        VEC_FOR (share, &plain->shares) {
            assert_close(fabric_join_rate(join, share->port), 2 * share->rate);
            assert_int_equal(fabric_join_pairs(fabric, &jobs[0], share->port, NULL, 0),
                             fabric_join_pairs(fabric, &jobs[1], share->port, NULL, 0));
        }
        fabric_join_destroy(join);
        fabric_job_clear(&jobs[0]);
        fabric_job_clear(&jobs[1]);
        fabric_destroy(fabric);
    }
}

/* Four ranks, and 100 bytes for each pair that the collective logically joins. */
static void collectives_move_what_their_algorithms_would(void **state)
{
    (void)state;
    static const struct {
        const char *operation;
        enum collective_shape shape;
        double pairs;
        const char *flows;
    } cases[] = {
        {"MPI_Allreduce", SHAPE_ALL_TO_ALL, 12, "0>1 150,1>2 150,2>3 150,3>0 150,"},
        {"MPI_Allgather", SHAPE_ALL_TO_ALL, 12, "0>1 300,1>2 300,2>3 300,3>0 300,"},
        {"MPI_Bcast", SHAPE_FROM_ROOT, 3, "1>2 100,1>3 100,3>0 100,"},
        {"MPI_Gather", SHAPE_TO_ROOT, 3, "2>1 100,3>1 100,0>1 100,"},
        {"MPI_Scan", SHAPE_PREFIX, 6, "0>1 100,1>2 100,2>3 100,"},
        {"MPI_Alltoallv", SHAPE_ALL_TO_ALL, 12, "all 4 100,"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct graph_group group = {4, (int32_t[]){0, 1, 2, 3}};
        struct graph_collective collective = {(char *)cases[i].operation, cases[i].shape, 1,
                                              .pairs = cases[i].pairs, 100 * cases[i].pairs};
        struct comm_graph graph = {4, .first = (uint32_t[5]){0}, .groups = {&group, 1},
                                   .collectives = {&collective, 1}};
        struct fabric_job job = {0};
        struct buffer text = {0};
        fabric_job_add_graph(&job, &graph);
        VEC_FOR (flow, &job.flows)
            buffer_printf(&text, "%d>%d %g,", flow->from, flow->to, flow->bytes);
        VEC_FOR (exchange, &job.exchanges)
            buffer_printf(&text, "all %zu %g,", exchange->members.count, exchange->bytes);
        assert_string_equal(buffer_text(&text), cases[i].flows);
        assert_true(job.modelled);
        free(text.data);
        fabric_job_clear(&job);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(broken_tables_name_the_switch),
        cmocka_unit_test(two_jobs_share_an_uplink),
        cmocka_unit_test(an_exchange_equals_its_pairs),
        cmocka_unit_test(collectives_move_what_their_algorithms_would),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
