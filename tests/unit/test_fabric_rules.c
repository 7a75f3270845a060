/* Counters' arithmetic, changes of topology, and the rules for links. */
#include "base/nanoseconds.h"
#include "fabric/changes.h"
#include "fabric/rules.h"
#include "fabric_fixture.h"

static void counters_saturate_wrap_and_are_reset(void **state)
{
    (void)state;
    static const struct {
        uint64_t before, after;
        int bits;
        enum fabric_state state;
        uint64_t rise;
    } cases[] = {
        {5, 12, 32, STATE_COUNTED, 7},
        {UINT32_MAX, UINT32_MAX, 32, STATE_SATURATED, 0},
        {UINT32_MAX, UINT32_MAX, 64, STATE_COUNTED, 0},
        {65000, 65535, 16, STATE_SATURATED, 535},
        {UINT32_MAX, 3, 32, STATE_RESET, 3},
        {1000000, 10, 64, STATE_RESET, 10},
        {UINT32_MAX - 9, 10, 64, STATE_RESET, 10},
        {UINT32_MAX - 9, 10, 32, STATE_WRAPPED, 20},
        {UINT64_MAX - 9, 10, 64, STATE_WRAPPED, 20},
        {254, 1, 8, STATE_RESET, 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t rise;
        assert_int_equal(fabric_counter_rise(cases[i].before, cases[i].after, cases[i].bits, &rise),
                         cases[i].state);
        assert_int_equal(rise, cases[i].rise);
    }
}

/* Time passes on a fabric whose first uplink alone has counters. */
struct scene {
    struct fabric *fabric;
    struct fabric_meter *meter;
    struct fabric_rules *rules;
    struct fabric_join *join;
    struct fabric_reading reading;
    struct fabric_usage *usage;
    fabric_findings findings;
};

static const struct tree whole = {2, 4, 2}, cut = {2, 4, 2, .cut = true};

static int scene_create(void **state)
{
    struct scene *scene = *state = xcalloc(1, sizeof *scene);
    *scene = (struct scene){tree_create(whole), fabric_meter_create(),
                            fabric_rules_create(&fabric_default_thresholds),
                            .reading = {LEAF, 5, (1U << FABRIC_COUNTERS) - 1, 15, SECOND}};
    return 0;
}

static int scene_destroy(void **state)
{
    struct scene *scene = *state;
    fabric_findings_clear(&scene->findings);
    free(scene->usage);
    fabric_join_destroy(scene->join);
    fabric_rules_destroy(scene->rules);
    fabric_meter_destroy(scene->meter);
    fabric_destroy(scene->fabric);
    free(scene);
    return 0;
}

/* Returns the number of findings. */
static size_t pass(struct scene *scene, int seconds)
{
    int64_t now = scene->reading.time_ns += seconds * SECOND;
    free(scene->usage);
    scene->usage = fabric_meter_update(
        scene->meter, scene->fabric,
        &(struct fabric_sweep){.time_ns = now, .readings = {&scene->reading, 1}});
    fabric_findings_clear(&scene->findings);
    fabric_rules_check(scene->rules, now, scene->fabric, scene->usage, scene->join,
                       &scene->findings);
    return scene->findings.count;
}

static size_t become(struct scene *scene, struct tree tree)
{
    fabric_destroy(scene->fabric);
    scene->fabric = tree_create(tree);
    return pass(scene, 1);
}

static void assert_finding(const struct scene *scene, enum fabric_finding_kind kind,
                           const char *text)
{
    assert_int_equal(scene->findings.count, 1);
    VEC_FOR (finding, &scene->findings) {
        assert_int_equal(finding->kind, kind);
        assert_true(finding->guid[0] == LEAF && finding->port[0] == 5 && finding->guid[1] == SPINE);
        assert_contains(finding->text, "leaf0 port 5");
        assert_contains(finding->text, "spine0 port 1");
        assert_contains(finding->text, text);
    }
}

static void rates_are_bytes_and_span_missed_sweeps(void **state)
{
    struct scene *scene = *state;
    uint32_t port = fabric_port_by_guid(scene->fabric, LEAF, 5), all = scene->reading.present;
    uint64_t *words = &scene->reading.values[COUNTER_DATA_SENT];
    pass(scene, 1);
    assert_true(isnan(fabric_usage_sent(scene->fabric, scene->usage, port)));
    assert_true(isnan(fabric_usage_faults(&scene->usage->ports[port])));
    scene->reading.present = 0;
    pass(scene, 1);
    assert_true(isnan(fabric_usage_sent(scene->fabric, scene->usage, port)));
    scene->reading.present = all;
    *words = 1000;
    scene->reading.values[COUNTER_DATA_RECEIVED] = 10;
    pass(scene, 1);
    assert_close(fabric_usage_sent(scene->fabric, scene->usage, port), 2000);
    assert_close(
        fabric_usage_sent(scene->fabric, scene->usage, scene->fabric->ports.items[port].peer), 20);

    /* No link carries this in a second, so the fall is a reset. */
    *words = UINT64_MAX - (UINT64_C(1) << 50);
    pass(scene, 1);
    *words = 5;
    assert_int_equal(pass(scene, 1), 0);
    assert_int_equal(scene->usage->ports[port].states[COUNTER_DATA_SENT], STATE_RESET);
    assert_true(isnan(fabric_usage_load(scene->fabric, scene->usage, port)));
}

static void congestion_names_the_heavier_job(void **state)
{
    struct scene *scene = *state;
    struct fabric_job jobs[] = {{xstrdup("light"), 1}, {xstrdup("heavy"), 1}};
    for (int i = 0; i < 2; i++) {
        VEC_PUSH(&jobs[i].rank_hosts, names_add(&jobs[i].hosts, i ? "n1" : "n0"));
        VEC_PUSH(&jobs[i].rank_hosts, names_add(&jobs[i].hosts, i ? "n6" : "n4"));
        VEC_PUSH(&jobs[i].flows, (struct fabric_flow){0, 1, i ? 8e9 : 1e9});
    }
    scene->join = fabric_join_create(scene->fabric, jobs, 2);
    pass(scene, 1);
    scene->reading.values[COUNTER_DATA_SENT] += 2250000000;
    assert_int_equal(pass(scene, 1), 0);
    scene->reading.values[COUNTER_DATA_SENT] += 3000000000;
    pass(scene, 1);
    assert_finding(scene, FINDING_LINK_CONGESTED, "heavy, with an estimated 8.00 GB/s");
    assert_finding(scene, FINDING_LINK_CONGESTED, "No known job explains 25.0%");
    assert_string_equal(scene->findings.items->job, "heavy");
    assert_close(scene->findings.items->value, 0.96);
    scene->reading.values[COUNTER_WAIT] += 50000000;
    pass(scene, 1);
    assert_finding(scene, FINDING_LINK_CONGESTED, "waits 50.0 M ticks");
    assert_int_equal(pass(scene, 1), 0);
    fabric_job_clear(&jobs[0]);
    fabric_job_clear(&jobs[1]);
}

static void errors_count_only_while_they_rise(void **state)
{
    struct scene *scene = *state;
    uint64_t *errors = &scene->reading.values[COUNTER_SYMBOL_ERRORS];
    *errors = 900;
    assert_int_equal(pass(scene, 1), 0);
    *errors += 3;
    assert_int_equal(pass(scene, 1), 0);
    *errors += 4;
    pass(scene, 1);
    assert_finding(scene, FINDING_LINK_ERRORS, "counted 7 symbol errors");
    assert_int_equal(pass(scene, 601), 0);
    *errors = 0;
    assert_int_equal(pass(scene, 1), 0);
    *errors = UINT16_MAX;
    pass(scene, 1);
    pass(scene, 601);
    assert_finding(scene, FINDING_LINK_ERRORS, "symbol errors is saturated");
}

static void links_go_down_and_flap(void **state)
{
    struct scene *scene = *state;
    pass(scene, 1);
    for (int falls = 1; falls < 3; falls++) {
        become(scene, cut);
        assert_finding(scene, FINDING_LINK_DOWN, "has been down since");
        scene->reading.values[COUNTER_LINK_DOWNED]++;
        assert_int_equal(become(scene, whole), 0);
    }
    scene->reading.values[COUNTER_LINK_DOWNED]++;
    pass(scene, 1);
    assert_finding(scene, FINDING_LINK_FLAPPING, "went down 3 times");
    assert_int_equal(pass(scene, 601), 0);
    become(scene, (struct tree){2, 4, 2, .cut = true, .silent = true});
    assert_finding(scene, FINDING_LINK_DOWN, "has not answered");
    assert_int_equal(pass(scene, 86401), 0);
}

static void slow_links_are_known_in_three_ways(void **state)
{
    struct scene *scene = *state;
    struct fabric_rate narrow = {1, SPEED_EDR};
    assert_int_equal(become(scene, (struct tree){2, 4, 2, .first = narrow}), 0);
    become(scene, (struct tree){2, 4, 4, .first = narrow});
    assert_finding(scene, FINDING_LINK_SLOW, "1x EDR, but most like it on that switch run at 4x");
    become(scene, (struct tree){2, 4, 4, .first = narrow, .best = EDR});
    assert_finding(scene, FINDING_LINK_SLOW, "both ends are enabled for 4x EDR");
    assert_int_equal(become(scene, (struct tree){2, 4, 4}), 0);
    become(scene, (struct tree){2, 4, 4, .first = {4, SPEED_QDR}});
    assert_finding(scene, FINDING_LINK_SLOW, "4x QDR, but it has run at 4x EDR");
    assert_close(scene->findings.items->value, 0.32);
}

static void assert_changes(struct tree before, struct tree after, const char *expected)
{
    struct fabric *old = tree_create(before), *new = tree_create(after);
    fabric_changes changes = {0};
    struct buffer text = {0};
    fabric_compare(old, new, &changes);
    VEC_FOR (change, &changes)
        buffer_printf(&text, "%s ", fabric_change_code(change->kind));
    assert_string_equal(buffer_text(&text), expected);
    free(text.data);
    fabric_changes_clear(&changes);
    fabric_destroy(old);
    fabric_destroy(new);
}

static void changes_are_listed(void **state)
{
    (void)state;
    assert_changes(whole, whole, "");
    assert_changes(whole, cut, "link-down ");
    assert_changes(cut, whole, "link-up ");
    assert_changes(whole, (struct tree){2, 4, 2, .first = {1, SPEED_SDR}}, "link-rate ");
    assert_changes(whole, (struct tree){2, 4, 1}, "node-removed link-down link-down routes ");
    assert_changes((struct tree){2, 1, 1}, (struct tree){2, 1, 2, 2},
                   "node-renamed node-added link-up link-up routes ");
}

int main(void)
{
#define SCENE(test) cmocka_unit_test_setup_teardown(test, scene_create, scene_destroy)
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counters_saturate_wrap_and_are_reset),
        SCENE(rates_are_bytes_and_span_missed_sweeps),
        SCENE(congestion_names_the_heavier_job),
        SCENE(errors_count_only_while_they_rise),
        SCENE(links_go_down_and_flap),
        SCENE(slow_links_are_known_in_three_ways),
        cmocka_unit_test(changes_are_listed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
