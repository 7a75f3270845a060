/* Loading: steps, ranks' times and states, and runs that are damaged or make no sense. */
#include "profile_fixture.h"

static struct memory_run *script_with_two_launches(int64_t shell_cpu)
{
    struct memory_run *run = memory_create();
    ADD(run, process, 1, .started = AT(0), .exited = AT(9000), .command = "sh");
    ADD(run, process, 2, 1, .identity = LIVE_LAUNCHED, .world = 5, .ranks = 1, .started = AT(100),
        .exited = AT(1100));
    ADD(run, process, 3, 1, .identity = LIVE_LAUNCHED, .world = 6, .ranks = 2, .started = AT(1500),
        .exited = AT(8500));
    ADD(run, process, 4, 3, .identity = LIVE_MPI, .world = 6, .ranks = 2, .started = AT(2000),
        .init_ended = AT(3000), .finalize_began = AT(7000), .finalize_ended = AT(7500),
        .exited = AT(8000));
    ADD(run, process, 5, 4, .started = AT(4000), .exited = AT(5000));
    ADD(run, usage, 1, shell_cpu);
    ADD(run, usage, 4, 3000 * MS);
    ADD(run, usage, 5, 1000 * MS);
    memory_frame(run, AT(9000));
    return run;
}

static void wrappers_and_children_belong_to_their_rank(void **state)
{
    (void)state;
    struct profile *profile =
        must_load(&script_with_two_launches(MS)->source, (struct profile_options){0});
    assert_int_equal(profile->steps.count, 2);
    assert_int_equal(profile->steps.items[0].kind, STEP_LAUNCHED);
    assert_int_equal(profile->step->number, 2);
    assert_int_equal(profile->ranks[0].processes, 3);
    assert_exact(profile->ranks[0].startup, 2);
    assert_exact(profile->ranks[0].computation, 4);
    assert_exact(profile->ranks[0].user_seconds, 4);
    assert_int_equal(profile->ranks[1].state, RANK_MISSING);
    assert_false(profile->complete);
    profile_destroy(profile);

    profile = must_load(&script_with_two_launches(2000 * MS)->source,
                        (struct profile_options){.step = 3});
    assert_int_equal(profile->step->kind, STEP_PLAIN);
    assert_exact(profile->elapsed, 9);
    assert_true(profile->complete);
    profile_destroy(profile);

    struct error err;
    assert_null(profile_load(&script_with_two_launches(0)->source,
                             &(struct profile_options){.step = 3}, &err));
    assert_string_equal(err.text, "memory has no step 3: it has 2");
}

static struct memory_run *long_receive(void)
{
    struct memory_run *run = memory_create();
    memory_world(run, 1, 1, 0);
    ADD(run, site, 1, "MPI_Recv", FAMILY_RECEIVE);
    ADD(run, activity, 1, 0, 1, 1, 500 * MS);
    memory_frame(run, AT(1000));
    ADD(run, activity, 1, 0, 1, 1, 1500 * MS);
    memory_frame(run, AT(2000));
    ADD(run, call, 1, 0, 1, 0, 1, 1750 * MS);
    ADD(run, call, 1, 1, 1, 0, 1, 100 * MS);
    ADD(run, activity, 1, 0, 1, 1, 250 * MS, COMM_WORLD, 1, "-2");
    memory_frame(run, AT(3000));
    return run;
}

static void a_long_call_counts_when_it_was_in_progress(void **state)
{
    (void)state;
    struct profile *profile =
        must_load(&long_receive()->source, (struct profile_options){.now = AT(3500)});
    const struct profile_rank *rank = &profile->ranks[0];
    assert_true(profile->running);
    assert_exact(rank->mpi, 2);
    assert_exact(rank->series[0].mpi, 0.5);
    assert_exact(rank->series[1].mpi, 1);
    assert_exact(rank->series[2].computation, 0.5);
    assert_exact(rank->activities.items[0].seconds, 0.25);
    assert_int_equal(rank->activities.items[0].sources[0], PEER_ANY);
    profile_destroy(profile);

    profile = must_load(&long_receive()->source,
                        (struct profile_options){.from = 1.2, .to = 1.8, .now = AT(60000)});
    assert_false(profile->running);
    assert_exact(profile->from, 1);
    assert_exact(profile->elapsed, 1);
    assert_exact(profile->ranks[0].mpi, 1);
    profile_destroy(profile);
}

static void repeated_lost_and_absurd_input_harms_nothing(void **state)
{
    (void)state;
    struct memory_run *run = memory_create();
    memory_world(run, 2, 2, AT(3000));
    ADD(run, process, 4000000000U, .identity = LIVE_MPI, .world = 1, .rank = INT32_MAX);
    ADD(run, site, 1, "MPI_Send", FAMILY_SEND);
    ADD(run, call, 1, 0, 1, 0, 7, MS);
    ADD(run, call, 1, 0, 99, 0, 1, MS);
    ADD(run, call, 99, 0, 1, 0, 1, MS);
    ADD(run, size, 1, 1, 0, 999, 1);
    ADD(run, peer, 1, .peer = 2, .bytes_sent = 1);
    memory_frame(run, AT(1000));
    size_t length = run->bytes.length;
    buffer_reserve(&run->bytes, length);
    buffer_append(&run->bytes, run->bytes.data, length);
    memory_frame(run, AT(2000));
    run->bytes.length = 2 * length;
    memory_frame(run, AT(3000));

    struct profile *profile = must_load(&run->source, (struct profile_options){0});
    assert_int_equal(profile->rank_count, 2);
    assert_int_equal(profile->calls.items[0].totals.count, 7);
    assert_exact(profile->elapsed, 2);
    assert_false(profile->complete);
    assert_int_equal(profile->problems.count, 2);
    assert_string_equal(profile->problems.items[0], "frame 1 from host 'host' is missing");
    profile_destroy(profile);
}

static void many_peers_in_any_order_add_up(void **state)
{
    (void)state;
    struct memory_run *run = memory_create();
    memory_world(run, 1, 1000, AT(1000));
    for (int32_t i = 0; i < 3000; i++)
        ADD(run, peer, 1, .peer = i * 337 % 1000, .bytes_sent = (uint64_t)(i * 337 % 1000));
    ADD(run, peer, 1, .peer = PEER_FOLDED, .bytes_sent = 5);
    memory_frame(run, AT(1000));
    struct profile *profile = must_load(&run->source, (struct profile_options){0});
    assert_int_equal(profile->ranks[0].peers.count, 1001);
    assert_int_equal(profile->ranks[0].peers.items[0].peer, PEER_FOLDED);
    for (int32_t peer = 0; peer < 1000; peer++)
        assert_int_equal(
            profile_rank_peer(&profile->ranks[0], PEER_POINT_TO_POINT, peer)->bytes_sent, 3 * peer);
    profile_destroy(profile);
}

static bool is_complete_with_status(const char *status)
{
    struct memory_run *run = memory_create();
    ADD(run, process, 1, .started = AT(0), .ended = AT(500));
    ADD(run, fact, 0, "exit_status", status);
    memory_frame(run, AT(1000));
    struct profile *profile = must_load(&run->source, (struct profile_options){0});
    bool complete = profile->complete;
    profile_destroy(profile);
    return complete;
}

static void only_a_signal_leaves_a_plain_command_unfinished(void **state)
{
    (void)state;
    assert_true(is_complete_with_status("1"));
    assert_true(is_complete_with_status("255"));
    assert_false(is_complete_with_status("137"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrappers_and_children_belong_to_their_rank),
        cmocka_unit_test(a_long_call_counts_when_it_was_in_progress),
        cmocka_unit_test(repeated_lost_and_absurd_input_harms_nothing),
        cmocka_unit_test(many_peers_in_any_order_add_up),
        cmocka_unit_test(only_a_signal_leaves_a_plain_command_unfinished),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
