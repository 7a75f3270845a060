/* Causes and symptoms, slow nodes, stuck jobs and differences, on runs written row by row. */
#include "analysis/diff/diff.h"
#include "analysis/findings/findings.h"
#include "analysis/findings/verdict.h"
#include "analysis/functions/functions.h"
#include "analysis/stuck/stuck.h"
#include "analysis/waiting/slow_node.h"
#include "profile_fixture.h"
#include "record/live_gpu.h"
#include "record/rows_gpu.h"
#include "record/rows_samples.h"
#include "report/report.h"

#include <string.h>

enum {
    RECV = 1,
    BARRIER,
    ALLREDUCE,
    SEND,
};

static void define_sites(struct memory_run *run)
{
    ADD(run, site, RECV, "MPI_Recv", FAMILY_RECEIVE);
    ADD(run, site, BARRIER, "MPI_Barrier", FAMILY_ALL_TO_ALL);
    ADD(run, site, ALLREDUCE, "MPI_Allreduce", FAMILY_ALL_TO_ALL);
    ADD(run, site, SEND, "MPI_Send", FAMILY_SEND);
}

static struct memory_run *begin(int32_t ranks, int64_t end)
{
    struct memory_run *run = memory_create();
    memory_world(run, ranks, ranks, end);
    define_sites(run);
    return run;
}

static struct analysis_context *finish(struct memory_run *run, int64_t time)
{
    memory_frame(run, time);
    return analysis_create(must_load(&run->source, (struct profile_options){0}), NULL);
}

static void next_node(struct memory_run *run, int64_t time)
{
    memory_frame(run, time);
    frame_writer_destroy(run->writer);
    run->writer = frame_writer_create(2);
    ADD(run, node, "other", "boot", .interval_ns = 1000 * MS);
}

static void release(struct analysis_context *context)
{
    struct profile *profile = (struct profile *)context->profile;
    analysis_destroy(context);
    profile_destroy(profile);
}

static double symptom_seconds;

static void plant(struct analysis_context *context, struct findings *findings)
{
    (void)context;
    findings_add(findings, (struct finding){.code = "a-symptom",
                                            .seconds = symptom_seconds,
                                            .text = xstrdup(""),
                                            .follows = "other the-cause"});
    findings_add(findings,
                 (struct finding){.code = "the-cause", .seconds = 2, .text = xstrdup("")});
    findings_add(findings, (struct finding){.code = "the", .seconds = 0.5, .text = xstrdup("")});
}

static void a_symptom_leads_only_with_seconds_of_its_own(void **state)
{
    (void)state;
    static const struct {
        double claimed, kept;
        size_t position;
    } cases[] = {{1, 1, 1}, {2, 2, 1}, {3.5, 2, 1}, {7, 5, 0}};
    static const struct rule rule = {plant};
    struct analysis_context *context = finish(begin(1, AT(10000)), AT(10000));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        symptom_seconds = cases[i].claimed;
        struct findings *findings = findings_from(context, (const struct rule *[]){&rule, NULL});
        const struct finding *symptom = &findings->list.items[cases[i].position];
        assert_string_equal(symptom->code, "a-symptom");
        assert_exact(symptom->seconds, cases[i].kept);
        assert_int_equal(symptom->cause != NULL, cases[i].position);
        findings_destroy(findings);
    }
    release(context);
}

struct node_case {
    int32_t per_node;
    int64_t mpi_ms[2]; /* of the second node's ranks, in a run of 10 s; the first's have 5000 */
    uint64_t bytes;    /* likewise; the first's have 1000 */
    int64_t run_queue_ms;
    bool slow;
};

static struct analysis_context *two_nodes(const struct node_case *given)
{
    struct memory_run *run = memory_create();
    for (int32_t node = 0; node < 2; node++) {
        if (node)
            next_node(run, AT(10000));
        define_sites(run);
        for (int32_t i = 0; i < given->per_node; i++) {
            ADD(run, process, i + 1, .identity = LIVE_MPI, .world = 1,
                .rank = node * given->per_node + i, .ranks = 2 * given->per_node, .started = AT(0),
                .init_ended = AT(0), .finalize_began = AT(10000), .finalize_ended = AT(10000),
                .exited = AT(10000));
            ADD(run, call, i + 1, 1, SEND, .count = 10, .ns = (node ? given->mpi_ms[i] : 5000) * MS,
                .bytes_sent = node ? given->bytes : 1000);
            ADD(run, usage, i + 1, .run_queue_ns = node * given->run_queue_ms * MS);
        }
    }
    return finish(run, AT(10000));
}

static void a_slow_node_is_told_from_uneven_work(void **state)
{
    (void)state;
    static const struct node_case cases[] = {
        {2, {100, 200}, 1000, 0, true},
        {2, {100, 200}, 2000, 0, false},   /* it sends more, so it has more to do */
        {2, {100, 5000}, 1000, 0, false},  /* one of its ranks is as quick as any */
        {2, {4800, 4900}, 1000, 0, false}, /* too little to tell */
        {1, {100}, 1000, 0, false},        /* a lone rank may just have more work... */
        {1, {100}, 1000, 4500, true},      /* ...unless it was waiting for a core */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct analysis_context *context = two_nodes(&cases[i]);
        const struct slow_node *slow = analysis_get(context, &slow_node_analysis);
        assert_int_equal(slow->nodes.count, cases[i].slow);
        assert_int_equal(slow->short_of_cpu, cases[i].run_queue_ms > 0);
        if (cases[i].slow)
            assert_exact(slow->seconds, 4.9);
        release(context);
    }
}

static void wait_in(struct memory_run *run, int32_t rank, uint32_t site, int64_t ms, int32_t source)
{
    char text[16] = "";
    if (source != PEER_NONE)
        snprintf(text, sizeof text, "%d", source);
    ADD(run, activity, rank + 1, 1, site, ms > 0, ms * MS, COMM_WORLD, source != PEER_NONE, text);
}

static size_t lines_of_section(const struct profile *profile, const char *expected)
{
    char *text = NULL;
    size_t length = 0, lines = 0;
    FILE *out = open_memstream(&text, &length);
    struct report *report =
        report_create(profile, &(struct report_options){.section = "stuck"}, NULL);
    report_print(report, out);
    fclose(out);
    assert_non_null(strstr(text, expected));
    for (size_t i = 0; i < length; i++)
        lines += text[i] == '\n';
    report_destroy(report);
    free(text);
    return lines;
}

static void a_cycle_of_ten_thousand_fits_a_screen(void **state)
{
    (void)state;
    struct memory_run *run = begin(10000, 0);
    for (int32_t rank = 0; rank < 10000; rank++)
        wait_in(run, rank, RECV, 9000, (rank + 1) % 10000);
    struct analysis_context *context = finish(run, AT(10000));
    const struct stuck *stuck = analysis_get(context, &stuck_analysis);
    assert_int_equal(stuck->kind, STUCK_DEADLOCK);
    assert_int_equal(stuck->cycle.count, 10000);
    assert_in_range(strlen(stuck->text), 1, 400);
    assert_in_range(lines_of_section(context->profile, "0-9999"), 1, 24);
    release(context);
}

static void a_cut_list_of_unfinished_ranks_keeps_the_odd_one_out(void **state)
{
    (void)state;
    struct memory_run *run = begin(5000, 0);
    for (int32_t rank = 0; rank < 5000; rank++)
        wait_in(run, rank, rank == 4999 ? RECV : BARRIER, 9000, PEER_NONE);
    struct analysis_context *context = finish(run, AT(10000));
    struct report *report = report_create(context->profile, NULL, NULL);
    json_t *document = report_document(report), *rows = json_object_get(document, "unfinished");
    assert_int_equal(json_array_size(rows), 4096);
    assert_int_equal(json_integer_value(json_object_get(json_array_get(rows, 4095), "rank")), 4999);
    json_decref(document);
    report_destroy(report);
    release(context);
}

/* Both are outside MPI, but rank 2 has left the call that rank 1 never began. */
static void counts_tell_who_never_entered(void **state)
{
    (void)state;
    struct memory_run *run = begin(3, 0);
    for (int32_t rank = 0; rank < 3; rank++) {
        ADD(run, collective, rank + 1, 0, COMM_WORLD, "MPI_Barrier", PEER_NONE, rank == 2 ? 6 : 5);
        wait_in(run, rank, BARRIER, rank == 0 ? 9000 : 0, PEER_NONE);
    }
    struct analysis_context *context = finish(run, AT(10000));
    const struct stuck *stuck = analysis_get(context, &stuck_analysis);
    assert_int_equal(stuck->kind, STUCK_STALLED);
    assert_int_equal(stuck->culprits.count, 1);
    assert_int_equal(stuck->culprits.items[0], 1);
    assert_int_equal(stuck->collectives.items[0].number, 6);
    release(context);
}

static void kinds_of_waiting(void **state)
{
    (void)state;
    static const struct {
        uint32_t sites[3];
        int32_t sources[3];
        int64_t ms[3], run_ms;
        enum stuck_kind kind;
    } cases[] = {
        {{RECV, RECV, RECV}, {1, 0, 0}, {5000, 5000, 0}, 10000, STUCK_DEADLOCK},
        {{RECV, RECV, RECV}, {1, 0, 0}, {50, 50, 0}, 10000, STUCK_NOT},
        /* Rank 2 is active, and could yet send to rank 0. */
        {{RECV, RECV, RECV}, {PEER_ANY, 0, 0}, {5000, 5000, 0}, 10000, STUCK_STALLED},
        {{RECV, RECV, RECV}, {2, 2, 0}, {5000, 5000, 0}, 1000000, STUCK_NOT},
        {{BARRIER, ALLREDUCE, BARRIER}, {-1, -1, -1}, {1000, 1000, 1000}, 1000000, STUCK_MISMATCH},
        {{BARRIER, BARRIER, BARRIER}, {-1, -1, -1}, {3000, 3000, 3000}, 1000000, STUCK_NOT},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct memory_run *run = begin(3, 0);
        for (int32_t rank = 0; rank < 3; rank++)
            wait_in(run, rank, cases[i].sites[rank], cases[i].ms[rank], cases[i].sources[rank]);
        struct analysis_context *context = finish(run, AT(cases[i].run_ms));
        const struct stuck *stuck = analysis_get(context, &stuck_analysis);
        assert_int_equal(stuck->kind, cases[i].kind);
        release(context);
    }
}

static void waits_at_different_times_are_no_cycle(void **state)
{
    (void)state;
    struct memory_run *run = memory_create();
    for (int32_t rank = 0; rank < 2; rank++) {
        if (rank)
            next_node(run, AT(5000));
        define_sites(run);
        ADD(run, process, rank + 1, .identity = LIVE_MPI, .world = 1, .rank = rank, .ranks = 2,
            .started = AT(0), .init_ended = AT(0));
        wait_in(run, rank, RECV, 2000, 1 - rank);
    }
    struct analysis_context *context = finish(run, AT(10000));
    const struct stuck *stuck = analysis_get(context, &stuck_analysis);
    assert_int_equal(stuck->waiting, 2);
    assert_int_equal(stuck->kind, STUCK_NOT);
    release(context);
}

static struct analysis_context *run_of(int32_t ranks, int64_t ms, uint32_t site, int64_t site_ms)
{
    struct memory_run *run = begin(ranks, AT(ms));
    for (int32_t rank = 0; rank < ranks; rank++)
        ADD(run, call, rank + 1, 1, site, .count = 1, .ns = site_ms * MS);
    return finish(run, AT(ms));
}

static void a_difference_across_rank_counts(void **state)
{
    (void)state;
    struct analysis_context *before = run_of(2, 8000, SEND, 3000);
    struct analysis_context *after = run_of(4, 5000, RECV, 1000);
    struct diff *diff = diff_create();
    diff_add_run(diff, DIFF_BEFORE, before);
    release(before);
    diff_add_run(diff, DIFF_AFTER, after);
    release(after);
    diff_finish(diff);
    assert_exact(diff->percent, -37.5);
    assert_exact(diff->scaling, 0.8);
    assert_string_equal(diff->largest->name, "MPI_Send");
    assert_exact(diff->largest->values[DIFF_AFTER], 0);
    assert_exact(diff->largest->change, -3);
    diff_destroy(diff);
}

static void a_gpu_job_is_judged_by_its_kernels(void **state)
{
    (void)state;
    static const struct {
        int64_t computing_ms, nccl_ms;
        const char *code;
    } cases[] = {{8000, 1000, "gpu-bound"}, {3000, 6000, "nccl-bound"}, {100, 0, "compute-bound"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct memory_run *run = begin(1, AT(10000));
        ADD(run, gpu_kernel, 1, "forward", "forward");
        ADD(run, gpu_kernel, 2, "ncclDevKernel", "ncclDevKernel");
        ADD(run, gpu_work, 1, 0, GPU_KERNEL, 1, 1, cases[i].computing_ms * MS);
        ADD(run, gpu_work, 1, 0, GPU_KERNEL, 2, 1, cases[i].nccl_ms * MS);
        struct analysis_context *context = finish(run, AT(10000));
        const struct verdict *verdict = analysis_get(context, &verdict_analysis);
        assert_string_equal(verdict->code, cases[i].code);
        release(context);
    }
}

/* NaN if there is no such finding. */
static double saving_of(struct analysis_context *context, const char *code)
{
    const struct findings *findings = analysis_get(context, &findings_analysis);
    VEC_FOR (finding, &findings->list)
        if (strcmp(finding->code, code) == 0)
            return finding->seconds;
    return NAN;
}

static void the_rank_that_ended_a_job_is_named(void **state)
{
    (void)state;
    static const struct {
        const char *endings[3]; /* rank 2 ends first, and rank 0 last */
        const char *status, *text;
        bool sending; /* rank 1 */
    } cases[] = {
        {{"SIGKILL", "SIGBUS", "SIGKILL"}, "9", "rank 1 crashed with SIGBUS"},
        {{"SIGABRT", "exit 3", "SIGKILL"}, "3", "rank 1 exited with status 3 without"},
        {{"SIGKILL", "exit", "SIGKILL"}, "0", "rank 1 exited without"},
        {{NULL, NULL, "SIGKILL"}, "11", "rank 1 seems to have crashed"},
        {{NULL, NULL, NULL}, "139", "rank 2 seems to have crashed"},
        {{NULL, NULL, NULL}, "137", NULL},
        {{"SIGTERM", "SIGTERM", "SIGKILL"}, "143", NULL},
        {{"exit 0", "exit", "exit 0"}, "0", NULL},
        /* 6 is both SIGABRT and MPI_ERR_RANK. */
        {{"SIGTERM", "exit 6", NULL}, "6", "rank 1 exited with status 6 without", true},
        {{NULL, NULL, "SIGTERM"}, "6", "rank 1 seems to have crashed or met a fatal MPI", true},
        {{NULL, NULL, "SIGTERM"}, "134", "rank 1 seems to have crashed, inside", true},
        {{"SIGTERM", "exit 1", NULL}, "139", "rank 2 seems to have crashed", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct memory_run *run = memory_create();
        define_sites(run);
        ADD(run, fact, 0, "exit_status", cases[i].status);
        for (int32_t rank = 0; rank < 3; rank++) {
            ADD(run, process, rank + 1, .identity = LIVE_MPI, .world = 1, .rank = rank, .ranks = 3,
                .started = AT(0), .init_ended = AT(0), .ended = AT(1000 - rank));
            if (cases[i].endings[rank])
                ADD(run, fact, rank + 1, "ended_by", cases[i].endings[rank]);
        }
        if (cases[i].sending)
            wait_in(run, 1, SEND, 1, PEER_NONE);
        struct analysis_context *context = finish(run, AT(1000));
        const struct findings *findings = analysis_get(context, &findings_analysis);
        const char *text = NULL;
        VEC_FOR (finding, &findings->list)
            if (strcmp(finding->code, "aborted") == 0)
                text = finding->text;
        assert_true(cases[i].text ? text && strstr(text, cases[i].text) : !text);
        release(context);
    }
}

static void a_small_share_counts_when_it_is_no_noise(void **state)
{
    (void)state;
    static const struct {
        int64_t run_ms, wait_ms, run_queue_ms;
        bool found;
    } cases[] = {
        {1000000, 24000, 0, true},      /* 1.2% of the average rank's time */
        {1000000, 16000, 0, false},     /* 0.8% */
        {1000000, 24000, 12000, false}, /* the scheduler may have done that */
        {10000, 400, 0, false},         /* 2%, but only 0.2 s */
        {10000, 1200, 5000, true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct memory_run *run = begin(2, AT(cases[i].run_ms));
        ADD(run, call, 2, 1, BARRIER, .count = 10, .ns = cases[i].wait_ms * MS);
        ADD(run, usage, 1, .run_queue_ns = cases[i].run_queue_ms * MS);
        struct analysis_context *context = finish(run, AT(cases[i].run_ms));
        assert_int_equal(saving_of(context, "uneven-computation") > 0, cases[i].found);
        release(context);
    }
}

/* Three ranks share one CPU for 9 s, and a fourth is outside MPI, asleep, for part of that. */
static void a_crowd_costs_no_more_than_the_other_ranks_allow(void **state)
{
    (void)state;
    static const struct {
        int64_t asleep_ms;
        double saving;
    } cases[] = {{1000, 6}, {7000, 2}, {9000, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct memory_run *run = begin(4, AT(9000));
        ADD(run, cpu, 0, 0, 1);
        for (uint32_t process = 1; process <= 3; process++) {
            ADD(run, call, process, 1, BARRIER, .count = 1, .ns = 9000 * MS);
            ADD(run, thread, process, process, 3000 * MS, 6000 * MS, "0");
        }
        ADD(run, call, 4, 1, BARRIER, .count = 1, .ns = (9000 - cases[i].asleep_ms) * MS);
        struct analysis_context *context = finish(run, AT(9000));
        assert_exact(fmax(0, saving_of(context, "oversubscription")), cases[i].saving);
        release(context);
    }
}

/* Three ranks share one CPU for 9 s, and each is outside MPI for part of that. */
static void ranks_that_sleep_in_turn_lose_nothing_to_a_crowd(void **state)
{
    (void)state;
    static const struct {
        int64_t outside_ms, running_ms, run_queue_ms;
        double saving;
    } cases[] = {
        {3000, 3000, 3000, 0}, /* two spin while the third sleeps */
        {1000, 3000, 5000, 5}, /* for a third of the run */
        {2000, 3000, 4000, 3}, /* for two thirds */
        {9000, 3000, 6000, 6}, /* all compute */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct memory_run *run = begin(3, AT(9000));
        ADD(run, cpu, 0, 0, 1);
        for (uint32_t process = 1; process <= 3; process++) {
            ADD(run, call, process, 1, BARRIER, .count = 1,
                .ns = (9000 - cases[i].outside_ms) * MS);
            ADD(run, thread, process, process, cases[i].running_ms * MS, cases[i].run_queue_ms * MS,
                "0");
        }
        struct analysis_context *context = finish(run, AT(9000));
        assert_exact(fmax(0, saving_of(context, "oversubscription")), cases[i].saving);
        release(context);
    }
}

/* Rank 0 waits 4 s for small messages from rank 1, while two ranks spend 4 s on another flow. */
static void small_messages_that_queue_behind_large_ones_are_not_late(void **state)
{
    (void)state;
    static const struct {
        int32_t from, to;
        uint64_t bytes;
        bool late;
    } cases[] = {
        {2, 0, 400000000, false},
        {1, 2, 400000000, false},
        {2, 3, 400000000, true}, /* it is in nobody's way */
        {1, 2, 800, true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct memory_run *run = begin(4, AT(10000));
        ADD(run, peer, 2, 0, PEER_POINT_TO_POINT, 0, 100, 800);
        ADD(run, peer, 1, 0, PEER_POINT_TO_POINT, 1, 0, 0, 0, 100, 800, 4000 * MS);
        ADD(run, peer, cases[i].from + 1, 0, PEER_POINT_TO_POINT, cases[i].to, 100, cases[i].bytes,
            4000 * MS);
        ADD(run, peer, cases[i].to + 1, 0, PEER_POINT_TO_POINT, cases[i].from, 0, 0, 0, 100,
            cases[i].bytes, 4000 * MS);
        struct analysis_context *context = finish(run, AT(10000));
        assert_int_equal(saving_of(context, "late-sender") > 0.9, cases[i].late);
        assert_int_equal(isnan(saving_of(context, "late-sender")) != 0, !cases[i].late);
        release(context);
    }
}

static void a_rank_that_died_is_called_that(void **state)
{
    (void)state;
    struct memory_run *run = memory_create();
    define_sites(run);
    for (int32_t rank = 0; rank < 2; rank++) {
        ADD(run, process, rank + 1, .identity = LIVE_MPI, .world = 1, .rank = rank, .ranks = 2,
            .started = AT(0), .init_ended = AT(0), .ended = AT(rank ? 5000 : 10000));
        wait_in(run, rank, RECV, rank ? 0 : 5000, rank ? PEER_NONE : 1);
    }
    struct analysis_context *context = finish(run, AT(10000));
    const struct verdict *verdict = analysis_get(context, &verdict_analysis);
    assert_string_equal(verdict->headline, "A rank died");
    assert_non_null(strstr(verdict->text, "rank 1, which died before MPI_Finalize"));
    release(context);
}

static void a_function_is_not_blamed_for_a_few_samples(void **state)
{
    (void)state;
    static const struct {
        int32_t ranks;
        uint64_t own, others;
        bool blamed;
    } cases[] = {
        {4, 8, 2, false}, {4, 80, 20, true}, {1000, 135, 100, false}, {1000, 160, 100, true}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct memory_run *run = begin(cases[i].ranks, AT(10000));
        ADD(run, symbol, 1, "app", 16, "solve");
        for (uint32_t process = 1; process <= (uint32_t)cases[i].ranks; process++) {
            uint64_t count = process == 1 ? cases[i].own : cases[i].others;
            ADD(run, sampler, process, "perf", 10 * MS);
            ADD(run, sample, process, process, .symbol = 1, .count = count, .ns = count * 10 * MS);
        }
        struct analysis_context *context = finish(run, AT(10000));
        assert_int_equal(functions_behind_rank(functions_of(context), 0, NULL) != NULL,
                         cases[i].blamed);
        release(context);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_symptom_leads_only_with_seconds_of_its_own),
        cmocka_unit_test(a_slow_node_is_told_from_uneven_work),
        cmocka_unit_test(a_cycle_of_ten_thousand_fits_a_screen),
        cmocka_unit_test(a_cut_list_of_unfinished_ranks_keeps_the_odd_one_out),
        cmocka_unit_test(counts_tell_who_never_entered),
        cmocka_unit_test(kinds_of_waiting),
        cmocka_unit_test(a_function_is_not_blamed_for_a_few_samples),
        cmocka_unit_test(a_small_share_counts_when_it_is_no_noise),
        cmocka_unit_test(a_crowd_costs_no_more_than_the_other_ranks_allow),
        cmocka_unit_test(ranks_that_sleep_in_turn_lose_nothing_to_a_crowd),
        cmocka_unit_test(small_messages_that_queue_behind_large_ones_are_not_late),
        cmocka_unit_test(the_rank_that_ended_a_job_is_named),
        cmocka_unit_test(a_rank_that_died_is_called_that),
        cmocka_unit_test(a_gpu_job_is_judged_by_its_kernels),
        cmocka_unit_test(waits_at_different_times_are_no_cycle),
        cmocka_unit_test(a_difference_across_rank_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
