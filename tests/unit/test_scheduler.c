/* Reading schedulers' listings, and following jobs from one to the next. */
#include "base/buffer.h"
#include "scheduler/qstat.h"
#include "scheduler/squeue.h"
#include "scheduler/tracker.h"
#include "scratch.h"

#define NO "N/A"
#define JOB(key, array, task, het, offset, state, start, end, restarts, nodes)                     \
    key "|" array "|" task "|" het "|" offset "|ada|" state "|" start "|" end "|" restarts         \
        "|c|main|(null)|" nodes "|two\nlines|\n"
#define PLAIN(state, start, end, restarts, nodes)                                                  \
    JOB("9", "9", NO, NO, NO, state, start, end, restarts, nodes)

static struct batch_list slurm_listing(const char *jobs, const char *steps)
{
    struct batch_list list = {0};
    char *job_text = xstrdup(jobs), *step_text = xstrdup(steps);
    assert_int_equal(squeue_read_jobs(job_text, "|", &list, NULL), 0);
    assert_int_equal(squeue_read_steps(step_text, "|", &list, NULL), 0);
    free(job_text);
    free(step_text);
    return list;
}

static void ids_stay_distinct(void **state)
{
    (void)state;
    static const char *const lines[] = {
        JOB("130", "123", "4", NO, NO, "RUNNING", "100", "999", "0", "b04-[09-10]"),
        JOB("123", "123", "5-9", NO, NO, "PENDING", "500", NO, "0", ""),
        JOB("125", "125", NO, "124", "1", "RUNNING", "100", "NONE", "0", "c[1-2]"),
        PLAIN("CANCELLED", "100", "100", "0", ""),
    };
    char *text = xformat("%s%s%s%s", lines[0], lines[1], lines[2], lines[3]);
    struct batch_list list =
        slurm_listing(text, "123_4.0|101|b04-09|a|\n125.batch|100|c1|b|\n77.0|1|n|c|\n");
    free(text);
    const struct batch_job *jobs = list.jobs.items;
    assert_int_equal(list.jobs.count, 4);
    assert_string_equal(jobs[0].id, "123_4");
    assert_string_equal(jobs[0].key, "130");
    assert_string_equal(jobs[0].name, "two\nlines");
    assert_string_equal(jobs[0].steps.items[0].id, "123_4.0");
    assert_null(jobs[0].account);
    assert_int_equal(jobs[0].ended, 0);
    assert_string_equal(jobs[1].id, "123_[5-9]");
    assert_int_equal(jobs[1].started, 0);
    assert_string_equal(jobs[2].steps.items[0].id, "124+1.batch");
    assert_int_equal(jobs[3].state, BATCH_WAITING);
    batch_list_clear(&list);
}

static void a_listing_that_is_cut_short_is_an_error(void **state)
{
    (void)state;
    static const char whole[] = PLAIN("RUNNING", "100", "999", "0", "n1");
    for (size_t length = 1; length < strlen(whole) - 1; length++) {
        struct batch_list list = {0};
        char *text = xstrndup(whole, length);
        assert_int_equal(squeue_read_jobs(text, "|", &list, NULL), -1);
        free(text);
        batch_list_clear(&list);
    }
}

/* Updates the tracker, and checks what it then sends: "START-END STATE STEPS;" a record. */
static void expect_sent(struct tracker *tracker, int64_t now, const char *jobs, const char *steps,
                        const char *expected)
{
    struct batch_list list = slurm_listing(jobs, steps);
    tracker_update(tracker, &list, now);
    batch_list_clear(&list);
    struct buffer sent = {0};
    for (json_t *request; expected && (request = tracker_request(tracker, 1));) {
        const json_t *job = json_array_get(json_object_get(request, "jobs"), 0);
        buffer_printf(&sent, "%lld-%lld %s %zu;",
                      json_integer_value(json_object_get(job, "started")),
                      json_integer_value(json_object_get(job, "ended")),
                      json_string_value(json_object_get(job, "state")),
                      json_array_size(json_object_get(job, "steps")));
        tracker_settle(tracker);
        json_decref(request);
    }
    assert_string_equal(buffer_text(&sent), expected ? expected : "");
    free(sent.data);
}

static void a_requeued_job_is_two_records(void **state)
{
    (void)state;
    static const char first[] = PLAIN("RUNNING", "1000", NO, "0", "n1");
    static const char second[] = PLAIN("RUNNING", "1400", NO, "1", "n2");
    struct tracker *tracker = tracker_create();
    expect_sent(tracker, 990, PLAIN("CONFIGURING", "980", NO, "0", "n1"), "", "");
    expect_sent(tracker, 1010, first, "9.0|1001|n1|a|\n", "1000-0 running 1;");
    expect_sent(tracker, 1020, first, "9.1|1015|n1|b|\n", "1000-0 running 2;");
    expect_sent(tracker, 1030, first, "", "");
    expect_sent(tracker, 1200, first, "", "1000-0 running 2;");
    expect_sent(tracker, 1210, PLAIN("COMPLETING", "1205", NO, "1", "n1"), "", "");
    expect_sent(tracker, 1220, PLAIN("PENDING", "1330", NO, "1", ""), "", NULL);
    expect_sent(tracker, 1410, second, "", "1000-1200 incomplete 2;1400-0 running 0;");
    static const char done[] = PLAIN("COMPLETED", "1400", "1415", "1", "n2");
    expect_sent(tracker, 1420, done, "", "1400-1415 finished 0;");
    expect_sent(tracker, 1900, done, "", "");
    expect_sent(tracker, 1910, "", "", "");
    tracker_destroy(tracker);
}

static int read_pbs(const char *text, bool live, struct batch_list *list, struct error *err)
{
    struct line_reader *lines = line_reader_from_memory("out", text, strlen(text), err);
    int result = qstat_read(lines, live, list, err);
    line_reader_close(lines);
    return result;
}

static void one_jobs_variables_hide_no_other_job(void **state)
{
    (void)state;
    static const char *const outputs[] = {
        "{\n\"Jobs\":{\n\"1.p\":{\n\"job_state\":\"Q\",\n\"Variable_List\":{\n\"A\":\"a\\,b\",\n"
        "\"B\":.5,\n\"B\":\"\"q\"\"\n}\n},\n\"2.p\":{\n\"job_state\":\"R\",\n"
        "\"stime\":\"Thu Jan  1 00:01:40 1970\"\n}\n}\n}\n",
        "Job Id: 1.p\n    job_state = Q\n    Variable_List = A=\nJob Id: 5.p\n\n"
        "Job Id: 2.p\n    job_state = R\n    stime = Thu Jan  1 00:01:40 1970\n",
    };
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        struct batch_list list = {0};
        assert_int_equal(read_pbs(outputs[i], true, &list, NULL), 0);
        assert_int_equal(list.jobs.count, 2);
        assert_int_equal(list.jobs.items[1].started, 100);
        batch_list_clear(&list);
    }
}

static void a_bad_date_in_a_file_is_named(void **state)
{
    (void)state;
    struct batch_list list = {0};
    struct error err;
    assert_int_equal(
        read_pbs("Job Id: 1.p\n job_state = R\n stime = 01/02/2024\n", false, &list, &err), -1);
    assert_non_null(strstr(err.text, "out: job 1.p: \"01/02/2024\" is not a date"));
    batch_list_clear(&list);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_stay_distinct),
        cmocka_unit_test(a_listing_that_is_cut_short_is_an_error),
        cmocka_unit_test(a_requeued_job_is_two_records),
        cmocka_unit_test(one_jobs_variables_hide_no_other_job),
        cmocka_unit_test(a_bad_date_in_a_file_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
