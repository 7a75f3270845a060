/* Efficiencies, imbalance and sync time, on runs whose figures are known. */
#include "profile_fixture.h"

#include "analysis/balance/balance.h"
#include "analysis/balance/sync.h"
#include "profile/part.h"
#include "record/run_folder.h"
#include "synthetic/synthetic.h"

#include <unistd.h>

struct loaded {
    char folder[32];
    struct profile *profile;
    struct analysis_context *context;
    const struct balance *balance;
    const struct sync *sync;
    const struct sync_row *allreduce, *bcast;
};

static void load(struct loaded *run, struct synthetic synthetic, const char *region)
{
    *run = (struct loaded){"/tmp/sonde-test-XXXXXX"};
    assert_non_null(mkdtemp(run->folder));
    assert_int_equal(synthetic_write(&synthetic, run->folder, NULL), 0);
    run->profile = must_load(frame_source_folder(run->folder, NULL),
                             (struct profile_options){.region = region});
    run->context = analysis_create(run->profile, NULL);
    run->balance = analysis_get(run->context, &balance_analysis);
    run->sync = analysis_get(run->context, &sync_analysis);
    run->allreduce = &run->sync->calls.items[profile_find_call(run->profile, "MPI_Allreduce")];
    run->bcast = &run->sync->calls.items[profile_find_call(run->profile, "MPI_Bcast")];
}

static void unload(struct loaded *run)
{
    struct names paths = {0};
    run_folder_list(run->folder, &paths, NULL);
    VEC_FOR (path, &paths.texts)
        unlink(*path);
    rmdir(run->folder);
    names_clear(&paths);
    analysis_destroy(run->context);
    profile_destroy(run->profile);
}

/* Events that are kept in memory, that overflow it, and that are read again. */
static void sync_time_is_the_same_wherever_the_events_are(void **state)
{
    (void)state;
    struct loaded run;
    load(&run, (struct synthetic){64, 8, 200, 10, 0.2, 5, .jitter = 0.1, .dynamics = true}, NULL);
    static const size_t rooms[] = {PROFILE_EVENT_BYTES, 2 << 20};
    for (size_t i = 0; i < COUNT_OF(rooms); i++) {
        struct profile *profile = must_load(frame_source_folder(run.folder, NULL),
                                            (struct profile_options){.event_bytes = rooms[i]});
        assert_int_equal(profile_keeps_events(profile), i == 0);
        struct analysis_context *context = analysis_create(profile, NULL);
        analysis_start(context, &sync_analysis);
        const struct sync *sync = analysis_get(context, &sync_analysis);
        assert_true(sync->total.measured);
        assert_int_equal(sync->calls.items[profile_find_call(profile, "MPI_Scan")].matched, 64);
        assert_memory_equal(sync->use_seconds, run.sync->use_seconds,
                            profile->site_uses * sizeof *sync->use_seconds);
        analysis_destroy(context);
        profile_destroy(profile);
    }
    unload(&run);
}

/* Rows of published CrayPat reports: ranks, mean, imbalance and its percentage. */
static void imbalance_matches_craypat(void **state)
{
    (void)state;
    static const double rows[][4] = {
        {24, 120697.8, 27007.2, 19.1},   {24, 3795.3, 19883.7, 87.6},
        {128, 1344287.7, 122437.3, 8.4}, {128, 403538.2, 400324.8, 50.2},
        {768, 73456.9, 39081.1, 34.8},   {768, 2.4, 1847.6, 100},
        {128, 5.831229, 0.398671, 6.4},  {128, 2.334765, 0.164646, 6.6},
        {128, 0.486714, 0.882654, 65},   {128, 0.428731, 0.557342, 57},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct spread spread = {
            .mean = rows[i][1], .max = rows[i][1] + rows[i][2], .ranks = (int32_t)rows[i][0]};
        assert_near(imbalance_of(&spread).percent, rows[i][3], 0.051);
    }
    struct spread sync = {.min = 3.789115 - 1.792050, .mean = 3.789115, .ranks = 128};
    assert_near(imbalance_of_sync(&sync).percent, 47.3, 0.05);
}

static void a_planted_imbalance_is_found_exactly(void **state)
{
    (void)state;
    struct loaded run;
    load(&run, (struct synthetic){8, 8, 10, 10, 0.2, 5}, NULL);
    assert_true(run.profile->complete);
    assert_exact(run.balance->job.startup.mean, 0.3);
    assert_exact(run.balance->job.computation.max, 9);
    assert_exact(run.balance->efficiency.parallel, (9 + 7.48 + 6 * 7) / 80);
    assert_exact(run.balance->efficiency.communication, 0.9);
    assert_int_equal(run.balance->job.traffic.on_node_bytes, 8 * 6 * 100 * SYNTHETIC_FACE_BYTES);
    assert_int_equal(run.profile->comms.items[1].dimensions, 3);
    assert_false(run.allreduce->estimated);
    assert_exact(run.allreduce->seconds.sum, 14);
    assert_exact(run.bcast->seconds.sum, 7 * 0.48);
    const struct sync_late_rank *late = run.sync->sites.items[2].late.items;
    assert_int_equal(late->rank, 5);
    assert_exact(late->times, 100);
    assert_exact(late->seconds, 14);
    assert_int_equal(run.sync->unbroken_events, 200);
    unload(&run);

    load(&run, (struct synthetic){8, 4, 10, 10, 0.2, 5}, "halo");
    assert_exact(run.balance->job.elapsed.mean, 0.5);
    assert_int_equal(run.balance->calls.count, 1);
    assert_int_equal(run.balance->job.traffic.off_node_bytes, 8 * 2 * 100 * SYNTHETIC_FACE_BYTES);
    unload(&run);

    load(&run, (struct synthetic){2, 2, 1, 10, 0.2, 1, .killed = true}, "solve");
    assert_false(run.profile->complete || run.profile->running);
    assert_string_equal(run.profile->stopped_by, "SIGTERM");
    assert_true(run.profile->ranks[0].activities.items[0].inside);
    unload(&run);
}

static void clocks_are_tracked_or_the_result_is_withheld(void **state)
{
    (void)state;
    struct loaded run;
    load(&run, (struct synthetic){4, 2, 100, 10, 0.2, SYNTHETIC_TURNS, 3, 50e-6}, NULL);
    struct sync_clock clock = run.sync->clocks.items[1];
    assert_near(clock.offset_seconds, 3 + 50e-6 * 50.15, clock.error_seconds);
    assert_true(clock.error_seconds < 2e-4);
    assert_near(clock.drift, 50e-6, 1e-6);
    assert_near(run.bcast->seconds.mean, 3.6, 0.01);
    unload(&run);

    /* With one node always late, the offset is bounded well on one side only. That may do. */
    load(&run, (struct synthetic){4, 2, 10, 10, 0.5, 3, 0.1}, NULL);
    assert_near(run.bcast->seconds.mean, 0.36, run.bcast->error_seconds);
    assert_true(run.bcast->error_seconds < 0.02);
    unload(&run);

    load(&run, (struct synthetic){4, 2, 10, 10, 0.5, 1, 0.1}, NULL);
    assert_exact(run.allreduce->seconds.sum, 15);
    assert_false(run.bcast->measured);
    assert_non_null(run.bcast->why);
    unload(&run);
}

static void sampled_turns_are_estimated(void **state)
{
    (void)state;
    struct loaded run;
    load(&run, (struct synthetic){4, 4, 2, 10000, 0.2, SYNTHETIC_TURNS}, NULL);
    assert_true(run.allreduce->estimated);
    assert_near(run.allreduce->seconds.min, 0.3, 1e-6);
    struct sync *thinned = sync_compute(run.profile, 100);
    assert_true(thinned->total.matched <= 400);
    assert_near(thinned->sites.items[2].seconds.max, 0.3, 1e-6);
    sync_destroy(thinned);
    unload(&run);
}

/* Three ranks of four arrive at 0, 30 and 10 ms, and leave at 40 ms. Rank 0 is the root. */
static void expect_waits(enum call_family family, double first, double second, double third)
{
    const int64_t arrivals[] = {0, 30, 10};
    struct memory_run *run = memory_create();
    memory_world(run, 3, 4, AT(100));
    ADD(run, site, 1, "collective", family);
    for (uint32_t rank = 0; rank < 3; rank++) {
        ADD(run, call, rank + 1, 0, 1, 0, 1, (40 - arrivals[rank]) * MS);
        ADD(run, instance, rank + 1, 1, 0, COMM_WORLD, .began = AT(arrivals[rank]),
            .ns = (40 - arrivals[rank]) * MS);
    }
    memory_frame(run, AT(100));
    struct profile *profile = must_load(&run->source, (struct profile_options){0});
    struct sync *sync = sync_compute(profile, SYNC_MAX_INSTANCES);
    assert_true(sync->total.partial);
    assert_exact(sync->rank_seconds[0], first);
    assert_exact(sync->rank_seconds[1], second);
    assert_exact(sync->rank_seconds[2], third);
    sync_destroy(sync);
    profile_destroy(profile);
}

static void each_family_waits_for_its_own_ranks(void **state)
{
    (void)state;
    expect_waits(FAMILY_ALL_TO_ALL, 0.03, 0, 0.02);
    expect_waits(FAMILY_FROM_ROOT, 0, 0, 0);
    expect_waits(FAMILY_TO_ROOT, 0.03, 0, 0);
    expect_waits(FAMILY_PREFIX, 0, 0, 0.02);
}

static void a_long_wait_outside_the_sample_still_counts(void **state)
{
    (void)state;
    struct memory_run *run = memory_create();
    memory_world(run, 2, 2, AT(9000));
    ADD(run, site, 1, "MPI_Barrier", FAMILY_ALL_TO_ALL);
    for (uint32_t rank = 0; rank < 2; rank++) {
        ADD(run, call, rank + 1, 0, 1, 0, 1000, (rank ? 1000 : 6000) * MS);
        for (uint32_t i = 0; i < 1000; i++) {
            if (instance_level(i) >= 2 + rank)
                ADD(run, instance, rank + 1, 1, 0, COMM_WORLD, i, 2 + rank, PEER_NONE, AT(i), MS);
        }
    }
    memory_frame(run, AT(9000));
    struct profile *profile = must_load(&run->source, (struct profile_options){0});
    struct sync *sync = sync_compute(profile, SYNC_MAX_INSTANCES);
    assert_true(sync->total.estimated);
    assert_exact(sync->rank_seconds[0], 5);
    assert_exact(sync->rank_seconds[1], 0);
    sync_destroy(sync);
    profile_destroy(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sync_time_is_the_same_wherever_the_events_are),
        cmocka_unit_test(imbalance_matches_craypat),
        cmocka_unit_test(a_planted_imbalance_is_found_exactly),
        cmocka_unit_test(clocks_are_tracked_or_the_result_is_withheld),
        cmocka_unit_test(sampled_turns_are_estimated),
        cmocka_unit_test(each_family_waits_for_its_own_ranks),
        cmocka_unit_test(a_long_wait_outside_the_sample_still_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
