/* Tests of the report on runs written by hand, so that every value is known. */
#include "analysis/findings/findings.h"
#include "base/memory.h"
#include "base/nanoseconds.h"
#include "base/text.h"
#include "record/live.h"
#include "record/rows.h"
#include "record/rows_mpi.h"
#include "report/report.h"
#include "report/sample.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define ORIGIN (1700000000 * SECOND)
#define HOSTILE "=<b>\"x\",\x1b[2J\xff\n"

enum {
    ALLREDUCE = 1,
    SEND,
    RECV,
    RANKS_A_NODE = 2
};

struct plan {
    int32_t ranks;
    const char *name; /* of the function, the hosts and the command */
    bool stuck;       /* every rank waits for the next one, but the last, which is outside MPI */
};

static void add_sites(struct frame_writer *writer, const char *function)
{
    frame_writer_add(writer, &symbol_table,
                     &(struct symbol_row){1, "/bin/app", 0x10, function, "/src/heat.c", 42, ""});
    frame_writer_add(writer, &site_table,
                     &(struct site_row){ALLREDUCE, "MPI_Allreduce", FAMILY_ALL_TO_ALL, 1});
    frame_writer_add(writer, &site_table, &(struct site_row){SEND, "MPI_Send", FAMILY_SEND, 1});
    frame_writer_add(writer, &site_table, &(struct site_row){RECV, "MPI_Recv", FAMILY_RECEIVE, 1});
}

/* After 1 s of start-up, rank r of 4 computes for 2 (r + 1) of 10 s, and then waits in an
 * Allreduce whose transfer takes 2 s. It sends 100 (r + 1) bytes to the next rank. */
static void add_rank(struct frame_writer *writer, const struct plan *plan, int32_t rank)
{
    uint32_t process = (uint32_t)(rank % RANKS_A_NODE) + 1;
    int64_t computed = 2 * SECOND * (rank % 4 + 1), end = ORIGIN + 11 * SECOND;
    int64_t finished = plan->stuck ? 0 : end;
    uint64_t waited = (uint64_t)(10 * SECOND - computed), bytes = 100 * (uint64_t)(rank + 1);
    int32_t next = (rank + 1) % plan->ranks;
    frame_writer_add(writer, &process_table,
                     &(struct process_row){.process = process,
                                           .pid = 100 + rank,
                                           .identity = LIVE_MPI,
                                           .world = 7,
                                           .rank = rank,
                                           .ranks = plan->ranks,
                                           .started = ORIGIN,
                                           .init_began = ORIGIN,
                                           .init_ended = ORIGIN + SECOND,
                                           .finalize_began = finished,
                                           .finalize_ended = finished,
                                           .exited = finished,
                                           .ended = end,
                                           .sync_mode = LIVE_SYNC_CLOCK,
                                           .executable = plan->name,
                                           .command = plan->name});
    frame_writer_add(writer, &comm_table,
                     &(struct comm_row){process, COMM_WORLD, 0, rank, plan->ranks});
    frame_writer_add(writer, &call_table,
                     &(struct call_row){process, 0, ALLREDUCE, 0, 1, waited, 8, 8});
    frame_writer_add(writer, &instance_table,
                     &(struct instance_row){process, ALLREDUCE, 0, COMM_WORLD, 0, 0, PEER_NONE,
                                            ORIGIN + SECOND + computed, waited});
    frame_writer_add(writer, &call_table, &(struct call_row){process, 0, SEND, 0, 1, 0, bytes});
    frame_writer_add(writer, &size_table,
                     &(struct size_row){process, SEND, 0, size_bucket(bytes), 1});
    frame_writer_add(writer, &peer_table,
                     &(struct peer_row){process, 0, PEER_POINT_TO_POINT, next, 1, bytes});
    if (plan->stuck) {
        char *source = xformat("%d", next);
        frame_writer_add(
            writer, &activity_table,
            &(struct activity_row){process, 0, RECV, next != 0, 0, COMM_WORLD, 1, source});
        free(source);
    }
}

static void write_node(FILE *file, const struct plan *plan, int32_t node)
{
    struct frame_writer *writer = frame_writer_create((uint64_t)node + 1);
    struct buffer frames = {0};
    char *host = xformat("%s%d", plan->name, node);
    frame_writer_add(writer, &node_table,
                     &(struct node_row){host, "boot", "", "", ORIGIN, SECOND, 8, 1 << 30});
    add_sites(writer, plan->name);
    for (int32_t rank = node * RANKS_A_NODE; rank < plan->ranks && rank / RANKS_A_NODE == node;
         rank++)
        add_rank(writer, plan, rank);
    frame_writer_add(writer, &end_table, &(struct end_row){"finished"});
    assert_int_equal(frame_writer_finish(writer, ORIGIN + 11 * SECOND, &frames, NULL), 0);
    assert_int_equal(fwrite(frames.data, 1, frames.length, file), frames.length);
    frame_writer_destroy(writer);
    free(frames.data);
    free(host);
}

static char path[] = "/tmp/sonde-test-report-XXXXXX";

static struct frame_source *source_of(struct plan plan)
{
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    for (int32_t node = 0; node == 0 || node * RANKS_A_NODE < plan.ranks; node++)
        write_node(file, &plan, node);
    assert_int_equal(fclose(file), 0);
    return frame_source_folder(path, NULL);
}

static json_t *document_of(struct plan plan, struct report_options options)
{
    struct profile *profile = profile_load(source_of(plan), NULL, NULL);
    assert_non_null(profile);
    struct report *report = report_create(profile, &options, NULL);
    assert_non_null(report);
    json_t *document = report_document(report);
    report_destroy(report);
    profile_destroy(profile);
    return document;
}

/* `format` NULL is the summary. */
static char *written(struct plan plan, const char *format, struct report_options options)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    struct profile *profile = profile_load(source_of(plan), NULL, NULL);
    struct report *report = report_create(profile, &options, NULL);
    assert_non_null(report);
    if (format)
        assert_int_equal(report_format_find(format)->write(report, out, NULL), 0);
    else
        report_print_summary(report, out);
    assert_int_equal(fclose(out), 0);
    report_destroy(report);
    profile_destroy(profile);
    return text;
}

/* Follows a path such as "mpi.calls.0.name", all of which must exist. */
static json_t *at(json_t *value, const char *keys)
{
    char *copy = xstrdup(keys);
    for (char *rest = copy; rest;) {
        const char *key = strsep(&rest, ".");
        value = json_is_array(value) ? json_array_get(value, strtoul(key, NULL, 10))
                                     : json_object_get(value, key);
    }
    free(copy);
    if (!value)
        fail_msg("there is no %s", keys);
    return value;
}

static void expect_number(json_t *document, const char *keys, double expected)
{
    json_t *value = at(document, keys);
    if (!json_is_number(value) || fabs(json_number_value(value) - expected) > 1e-9)
        fail_msg("%s is %.12g, not %.12g", keys, json_number_value(value), expected);
}

static void expect_text(json_t *document, const char *keys, const char *expected)
{
    assert_string_equal(json_string_value(at(document, keys)), expected);
}

static void expect_within(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in:\n%s", part, text);
}

static const struct report_options whole_job = {0};

static void test_worked_example(void **state)
{
    (void)state;
    static const struct {
        const char *keys;
        double value;
    } numbers[] = {
        {"schema", 1},
        {"ranks", 4},
        {"efficiency.load_balance", 0.625},
        {"efficiency.communication", 0.8},
        {"efficiency.parallel", 0.5},
        {"time.startup.mean", 1},
        {"mpi.calls.0.count", 4},
        {"mpi.calls.0.bytes_sent", 32},
        {"mpi.calls.0.seconds.max", 8},
        {"mpi.calls.0.seconds.min_rank", 3},
        {"mpi.calls.0.imbalance_seconds", 3},
        {"mpi.calls.0.imbalance_percent", 50},
        {"mpi.calls.0.sync_seconds.mean", 3},
        {"mpi.calls.0.sync_imbalance_seconds", 3},
        {"mpi.calls.0.transfer_seconds.max", 2},
        {"sites.0.line", 42},
        {"sites.0.transfer_seconds.min", 2},
        {"sizes.point_to_point.2.min_bytes", 256},
        {"sizes.point_to_point.2.count", 2},
        {"peers.point_to_point.on_node_bytes", 400},
        {"peers.point_to_point.off_node_bytes", 600},
        {"peers.point_to_point.heaviest_pairs.0.src", 3},
        {"by_node.1.computation_seconds.mean", 7},
        {"by_rank.1.sync_seconds", 4},
        {"findings.0.seconds", 3},
    };
    json_t *document = document_of((struct plan){4, "solve"}, whole_job);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        expect_number(document, numbers[i].keys, numbers[i].value);
    assert_true(json_is_true(at(document, "complete")));
    assert_true(json_is_null(at(document, "mpi.calls.1.sync_seconds")));
    assert_true(json_is_null(at(document, "by_rank.0.peak_resident_bytes")));
    assert_true(json_is_null(at(document, "gpu")));
    assert_int_equal(json_array_size(at(document, "unfinished")), 0);
    json_decref(document);
}

static void test_text_and_csv(void **state)
{
    (void)state;
    char *text = written((struct plan){4, "solve"}, "text", whole_job);
    expect_within(text, "rank 3 on solve1 computes for 8.00 s, against a mean of 5.00 s");
    expect_within(text, "50.0%  2.00 s     3  5.00 s  8.00 s     0  3.00 s   50.0%\n    sync");
    free(text);
    text = written((struct plan){4, "solve"}, "csv", whole_job);
    expect_within(text, "name,family,count,bytes_sent,bytes_received,seconds_min,seconds_mean,");
    expect_within(text, "\nMPI_Allreduce,collective,4,32,32,2,5,8,3,0,3,50,0,3,6,3,0,3,false,");
    free(text);
}

static void test_unfinished(void **state)
{
    (void)state;
    json_t *document = document_of((struct plan){3, "solve", true}, whole_job);
    assert_true(json_is_false(at(document, "complete")));
    expect_text(document, "unfinished.1.call", "MPI_Recv");
    expect_number(document, "unfinished.1.peer", 2);
    assert_true(json_is_null(at(document, "unfinished.2.call")));
    assert_true(json_is_null(at(document, "unfinished.2.peer")));
    expect_text(document, "unfinished.2.last_call", "MPI_Recv");
    json_decref(document);

    char *text = written((struct plan){100, "solve", true}, NULL, whole_job);
    expect_within(text, "incomplete: 100 of 100 ranks did not finish");
    expect_within(text, "rank 99: outside MPI, after MPI_Recv in solve (heat.c:42)\n"
                        "  ranks 0-98: inside MPI_Recv");
    free(text);
}

/* Frees `text`, and returns its number of lines. */
static int expect_fit_for_terminal(char *text)
{
    int lines = 0;
    for (char *rest = text; rest && *rest; lines++) {
        const char *line = strsep(&rest, "\n");
        char *safe = text_safe(line);
        assert_string_equal(safe, line);
        assert_in_range(text_width(line), 0, TEXT_COLUMNS);
        free(safe);
    }
    free(text);
    return lines;
}

static void test_hostile_names(void **state)
{
    (void)state;
    char *name = xformat("%s%0300d", HOSTILE, 0);
    char *host = xformat("%s1", name);
    for (enum report_view view = VIEW_JOB; view <= VIEW_RANK; view++)
        expect_fit_for_terminal(written((struct plan){4, name, true}, "text",
                                        (struct report_options){.view = view, .node = host}));
    expect_fit_for_terminal(written((struct plan){4, name, true}, NULL, whole_job));
    free(host);
    free(name);

    char *text = written((struct plan){4, HOSTILE}, "json", whole_job);
    json_t *document = json_loads(text, 0, NULL);
    expect_text(document, "sites.0.function", "=<b>\"x\",\x1b[2J\\xff\n");
    json_decref(document);
    free(text);
    text = written((struct plan){4, HOSTILE}, "csv", (struct report_options){.section = "sites"});
    expect_within(text, "\nMPI_Allreduce,\"'=<b>\"\"x\"\",\\x1b[2J\\xff\\n\",/src/heat.c,42,");
    free(text);
}

static void test_empty_run_and_one_rank(void **state)
{
    (void)state;
    static const char *const sections[] = {"efficiency", "mpi", "functions", "io", "gpu"};
    json_t *document = document_of((struct plan){0, "solve"}, whole_job);
    char *gaps = json_dumps(at(document, "not_measured"), 0);
    expect_number(document, "ranks", 0);
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        char *entry = xformat("\"what\": \"%s\"", sections[i]);
        assert_true(json_is_null(at(document, sections[i])));
        expect_within(gaps, entry);
        free(entry);
    }
    assert_int_equal(json_array_size(at(document, "findings")), 0);
    free(gaps);
    json_decref(document);
    assert_int_equal(expect_fit_for_terminal(written((struct plan){0, ""}, NULL, whole_job)), 2);
    assert_true(expect_fit_for_terminal(written((struct plan){0, ""}, "text", whole_job)) > 3);

    document = document_of((struct plan){1, "solve"}, whole_job);
    expect_number(document, "efficiency.load_balance", 1);
    expect_number(document, "mpi.calls.0.imbalance_percent", 0);
    gaps = json_dumps(at(document, "findings"), 0);
    assert_null(strstr(gaps, "uneven-computation"));
    free(gaps);
    json_decref(document);
}

static void test_large_run_is_cut(void **state)
{
    (void)state;
    json_t *document = document_of((struct plan){3000, "n"}, whole_job);
    assert_int_equal(json_array_size(at(document, "by_rank")), 1024);
    char *cuts = json_dumps(at(document, "cut"), 0);
    expect_within(cuts, "{\"what\": \"by_rank\", \"shown\": 1024, \"total\": 3000}");
    free(cuts);
    json_decref(document);

    document = document_of((struct plan){3000, "n"}, (struct report_options){.all = true});
    assert_int_equal(json_array_size(at(document, "by_rank")), 3000);
    assert_int_equal(json_array_size(at(document, "cut")), 0);
    json_decref(document);
    assert_in_range(expect_fit_for_terminal(written((struct plan){3000, "n"}, NULL, whole_job)), 8,
                    24);
}

static void test_sample_keeps_extremes(void **state)
{
    (void)state;
    static const double values[] = {5, 5, 5, 9, 5, 5, 5, 5, 5, 1};
    static const size_t expected[] = {0, 3, 5, 9};
    size_t *positions = sample_positions(values, COUNT_OF(values), COUNT_OF(expected));
    assert_memory_equal(positions, expected, sizeof expected);
    free(positions);
}

static void add_assorted(struct analysis_context *context, struct findings *findings)
{
    (void)context;
    findings_add(findings, (struct finding){"tiny", .seconds = 0.1, .text = xstrdup("")});
    findings_add(findings, (struct finding){"unknown", .seconds = NAN, .text = xstrdup("")});
    findings_add(findings, (struct finding){"always", NULL, NAN, FINDING_ALWAYS, xstrdup("")});
    findings_add(findings, (struct finding){"small", .seconds = 0.12, .text = xstrdup("")});
    findings_add(findings, (struct finding){"large", .seconds = 4, .text = xstrdup("")});
    findings_add(findings, (struct finding){"urgent", NULL, 0, FINDING_URGENT, xstrdup("")});
}

static void test_findings_order(void **state)
{
    (void)state;
    static const char *const expected[] = {"urgent", "large", "small", "always"};
    const struct rule *rules[] = {&(struct rule){add_assorted}, NULL};
    struct profile *profile = profile_load(source_of((struct plan){4, "n"}), NULL, NULL);
    struct analysis_context *context = analysis_create(profile, NULL);
    struct findings *findings = findings_from(context, rules);
    assert_int_equal(findings->list.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_string_equal(findings->list.items[i].code, expected[i]);
    findings_destroy(findings);
    analysis_destroy(context);
    profile_destroy(profile);
}

static int make_file(void **state)
{
    (void)state;
    int file = mkstemp(path);
    return file < 0 ? -1 : close(file);
}

static int remove_file(void **state)
{
    (void)state;
    return unlink(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_worked_example),
        cmocka_unit_test(test_text_and_csv),
        cmocka_unit_test(test_unfinished),
        cmocka_unit_test(test_hostile_names),
        cmocka_unit_test(test_empty_run_and_one_rank),
        cmocka_unit_test(test_large_run_is_cut),
        cmocka_unit_test(test_sample_keeps_extremes),
        cmocka_unit_test(test_findings_order),
    };
    return cmocka_run_group_tests(tests, make_file, remove_file);
}
