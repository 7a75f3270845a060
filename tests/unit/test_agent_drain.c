/* From segments built by hand, sound and corrupt, to the rows in the node's file. */
#include "agent_fixture.h"

#include "agent/mpi_reader.h"
#include "record/ageing.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

static struct fake fake;

static int setup(void **state)
{
    fake = fake_create(F_SEAL_SHRINK);
    return fixture_setup(state);
}

static int teardown(void **state)
{
    fake_destroy(&fake);
    return fixture_teardown(state);
}

static void rows_hold_increases(void **state)
{
    (void)state;
    struct live_site *site = fake_site(&fake, "MPI_Send");
    struct live_peer *peer = fake_add(&fake, LIVE_PEER, sizeof *peer);
    fake_attach(&fake);
    site->count = site->sizes[4] = 10;
    site->ticks = 500;
    peer->peer = 3;
    peer->bytes_sent = 80;
    drain_and_write();
    drain_and_write();
    site->count = 13;
    site->ticks = 100; /* a fall is not an increase */
    drain_and_write();

    const struct call_row *calls = expect_rows(&call_table, 2);
    assert_true(calls[0].count == 10 && calls[0].ns == 500);
    assert_true(calls[1].count == 3 && calls[1].ns == 0);
    const struct site_row *sites = expect_rows(&site_table, 1);
    assert_string_equal(sites->call, "MPI_Send");
    const struct size_row *sizes = expect_rows(&size_table, 1);
    assert_true(sizes->bucket == 4 && sizes->count == 10);
    const struct peer_row *peers = expect_rows(&peer_table, 1);
    assert_true(peers->peer == 3 && peers->bytes_sent == 80);
    expect_rows(&gap_table, 0);
}

static void an_unpublished_record_is_read_later(void **state)
{
    (void)state;
    struct live_site *late = fake_site(&fake, "MPI_Recv");
    late->record.kind = LIVE_UNPUBLISHED;
    late->count = 1;
    fake_site(&fake, "MPI_Send")->count = 2;
    fake_attach(&fake);
    drain_and_write();
    expect_rows(&call_table, 1);
    late->record.kind = LIVE_SITE;
    drain_and_write();
    const struct call_row *calls = expect_rows(&call_table, 2);
    assert_int_equal(calls[1].count, 1);
}

static void unused_pages_stay_unallocated(void **state)
{
    (void)state;
    struct stat before;
    struct stat after;
    fstat(fake.fd, &before);
    fake_attach(&fake);
    drain_and_write();
    fstat(fake.fd, &after);
    assert_int_equal(after.st_blocks, before.st_blocks);
}

static void instances_wrap_around_the_ring(void **state)
{
    (void)state;
    struct live_site *site = fake_site(&fake, "MPI_Bcast");
    struct live_comm *comm = fake_add(&fake, LIVE_COMM, sizeof *comm);
    struct live_collective *collective = fake_add(&fake, LIVE_COLLECTIVE, sizeof *collective);
    struct live_instances *ring = fake_add(&fake, LIVE_INSTANCES, sizeof *ring);
    comm->id = 77;
    collective->comm = fake_reference(&fake, comm);
    collective->root = 2;
    struct process *process = fake_attach(&fake);
    uint64_t start = ticks_monotonic();
    for (uint32_t i = 0; i < 30000; i++) {
        ring->slots[ring->written++ % LIVE_INSTANCE_SLOTS] =
            (struct live_instance){start + i, start + i + 9, i, fake_reference(&fake, site),
                                   fake_reference(&fake, collective)};
        if (i % 10000 == 9999)
            process_collect(process);
    }
    assert_int_equal(ring->read, 30000);
    ring->dropped = 5;
    drain_and_write();

    const struct instance_row *rows = expect_rows(&instance_table, 30000);
    for (uint32_t i = 0; i < 30000; i++) {
        assert_true(rows[i].sequence == i && rows[i].comm == 77 && rows[i].root == 2);
        assert_true(rows[i].ns == 9 && rows[i].began == rows[0].began + i);
    }
    assert_true(has_gap("not compared"));
}

static void rings_are_emptied_within_a_long_interval(void **state)
{
    (void)state;
    struct process *process = fake_attach(&fake);
    struct live_instances *ring = fake_add(&fake, LIVE_INSTANCES, sizeof *ring);
    ring->written = 3;
    process_collect_within(process, 0);
    recording_write(fixture.recording);
    int64_t deadline = recording_advance(fixture.recording);
    assert_int_equal(ring->read, 3);
    int64_t time_to_fill =
        (LIVE_INSTANCE_SLOTS - LIVE_INSTANCE_BURST) * SECOND / LIVE_INSTANCE_RATE;
    assert_true(deadline < clock_monotonic() + time_to_fill / 2);
}

static void a_call_in_progress_is_described(void **state)
{
    (void)state;
    struct live_caller *caller = fake_add(&fake, LIVE_CALLER, sizeof *caller);
    *caller = (struct live_caller){.record = caller->record,
                                   .since = ticks_monotonic() - MILLISECOND,
                                   .site = fake_reference(&fake, fake_site(&fake, "MPI_Waitall")),
                                   .peer_count = 3,
                                   .sending = 2,
                                   .peers = {3, 4, PEER_ANY}};
    fake_attach(&fake);
    recording_finish(fixture.recording, "finished");
    const struct activity_row *row = expect_rows(&activity_table, 1);
    assert_true(row->inside && row->ns >= MILLISECOND);
    assert_string_equal(row->sources, "3,-2");
    assert_string_equal(row->destinations, "4");
}

static void an_open_region_is_counted_once(void **state)
{
    (void)state;
    struct live_region *region = fake_add(&fake, LIVE_REGION, sizeof *region + 8);
    memcpy(region->name, "solve", 6);
    region->entered = ticks_monotonic() - MILLISECOND;
    fake_attach(&fake);
    drain_and_write();
    region->entered = 0;
    region->ticks = 1000 * SECOND;
    region->count = 1;
    drain_and_write();
    const struct region_time_row *rows = expect_rows(&region_time_table, 2);
    assert_true(rows[0].count == 0 && rows[0].ns >= MILLISECOND && rows[1].count == 1);
    assert_int_equal(rows[0].ns + rows[1].ns, 1000 * SECOND);
}

static void a_second_segment_means_exec(void **state)
{
    (void)state;
    fake_site(&fake, "MPI_Send")->count = 1;
    fake_attach(&fake);
    struct fake next = fake_create(F_SEAL_SHRINK);
    const struct process *after = fake_attach(&next);
    drain_and_write();
    assert_int_equal(fixture.recording->processes.count, 1);
    assert_int_equal(after->row.parent, 1);
    const struct process_row *rows = expect_rows(&process_table, 3);
    assert_int_equal(rows[2].process, 1);
    assert_int_equal(rows[2].ended, after->row.started);
    expect_rows(&call_table, 1);
    fake_destroy(&next);
}

static void a_process_with_no_visible_pid_ends_with_its_mapping(void **state)
{
    (void)state;
    struct fake hidden = fake_create(F_SEAL_SHRINK);
    struct process *process = recording_attach(fixture.recording, 0, hidden.fd);
    assert_true(process_poll(process));
    fake_site(&hidden, "MPI_Send")->count = 1;
    munmap(hidden.header, FAKE_BYTES);
    recording_advance(fixture.recording);
    assert_int_equal(fixture.recording->processes.count, 0);
    recording_write(fixture.recording);
    expect_rows(&call_table, 1);
    assert_true(has_gap("PID namespace"));
}

static void unsafe_segments_are_refused(void **state)
{
    (void)state;
    struct fake unsealed = fake_create(0);
    assert_null(fake_attach(&unsealed));
    fake_destroy(&unsealed);
    fake.header->size = 2 * FAKE_BYTES;
    assert_null(fake_attach(&fake));
    fake.header->version = LIVE_VERSION + 1;
    assert_null(fake_attach(&fake));
    drain_and_write();
    assert_true(has_gap("sealed") && has_gap("impossible size") && has_gap("layout"));
}

static void broken_records_are_skipped(void **state)
{
    (void)state;
    struct live_region *cycle = fake_add(&fake, LIVE_REGION, sizeof *cycle);
    cycle->parent = fake_reference(&fake, cycle);
    struct live_site *site = fake_site(&fake, "");
    memset(site->call, 'x', sizeof site->call);
    site->region = site->module = cycle->parent;
    site->address = site->count = 4;
    fake_add(&fake, LIVE_INSTANCES, LIVE_ALIGN);
    fake_site(&fake, "MPI_Recv")->record.size = 2 * FAKE_BYTES;
    fake_attach(&fake);
    drain_and_write();
    const struct call_row *calls = expect_rows(&call_table, 1);
    assert_true(calls->count == 4 && calls->region == 0);
    const struct site_row *sites = expect_rows(&site_table, 1);
    assert_true(strlen(sites->call) == sizeof site->call && sites->symbol == 0);
    assert_true(has_gap("overwrote"));
}

/* Words are mostly small multiples of LIVE_ALIGN, so that many look like references. */
static void scribble(struct live_record *record, uint64_t *seed)
{
    uint32_t *words = (uint32_t *)record;
    for (size_t i = sizeof *record / 4; i < record->size / 4 && i < 256; i++) {
        uint64_t noise = hash_mix(++*seed);
        words[i] = noise % 4 ? LIVE_FIRST_RECORD + (noise >> 8) % 64 * LIVE_ALIGN : noise >> 32;
    }
}

static void noise_leaves_the_file_readable(void **state)
{
    (void)state;
    uint64_t seed = 0;
    for (int round = 0; round < 20; round++) {
        struct fake noisy = fake_create(F_SEAL_SHRINK);
        fake_attach(&noisy);
        for (int i = 0; i < 200; i++) {
            uint64_t noise = hash_mix(++seed);
            scribble(fake_add(&noisy, noise % 24, 1 + (noise >> 8) % 512), &seed);
        }
        struct live_instances *ring = fake_add(&noisy, LIVE_INSTANCES, sizeof *ring);
        scribble(&ring->record, &seed);
        ring->written = round % 2 ? 100 : UINT64_MAX;
        memset(&noisy.header->clock, 0x80 + round, sizeof *noisy.header - 16);
        drain_and_write();
        fake_destroy(&noisy);
    }
    assert_true(count_rows(&call_table) > 0);
    assert_int_equal(fixture.damaged_frames, 0);
}

static void write_proc(const char *name, const char *text)
{
    char *path = xformat("%s/proc/%d/%s", fixture.folder, getpid(), name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    free(path);
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void usage_and_binding_come_from_proc(void **state)
{
    (void)state;
    const int64_t jiffy = SECOND / sysconf(_SC_CLK_TCK);
    write_proc("stat", "9 (a) R (b) S 1 0 0 0 -1 0 0 0 0 0 30 5 0 0 20 0 2 0 444 0 0");
    write_proc("status",
               "VmRSS:\t 8 kB\nCpus_allowed_list:\t0-3\nnonvoluntary_ctxt_switches:\t7\n");
    write_proc("task/1/status", "nonvoluntary_ctxt_switches:\t2\n");
    const struct process *process = fake_attach(&fake);
    assert_string_equal(process->row.cpus, "0-3");
    drain_and_write();
    write_proc("stat", "9 (a) S 1 0 0 0 -1 0 0 0 0 0 50 5 0 0 20 0 2 0 444 0 0");
    write_proc("status", "Cpus_allowed_list:\t2\n");
    write_proc("task/1/schedstat", "900 60 3\n");
    drain_and_write();
    write_proc("stat", "9 (pid reused) S 1 0 0 0 -1 0 0 0 0 0 99 9 0 0 20 0 1 0 555 0 0");
    drain_and_write();

    const struct usage_row *rows = expect_rows(&usage_table, 2);
    assert_true(rows[0].user_ns == 30 * jiffy && rows[0].system_ns == 5 * jiffy);
    assert_true(rows[0].resident_bytes == 8192 && rows[0].virtual_bytes == -1);
    assert_true(rows[0].involuntary_switches == 9 && rows[0].run_queue_ns == -1);
    assert_true(rows[1].user_ns == 20 * jiffy && rows[1].run_queue_ns == 60);
    const struct process_row *processes = expect_rows(&process_table, 2);
    assert_string_equal(processes[1].cpus, "2");
}

static void a_full_disk_loses_nothing_once_it_has_room(void **state)
{
    (void)state;
    struct live_site *site = fake_site(&fake, "MPI_Send");
    fake_attach(&fake);
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    for (rlim_t room = 0; room < 1500; room += 100) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, limit.rlim_max});
        site->count++;
        drain_and_write();
    }
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_int_equal(recording_error(fixture.recording), EFBIG);
    drain_and_write();
    expect_rows(&call_table, 15);
    assert_int_equal(fixture.damaged_frames, 0);
}

static void a_missing_folder_is_tried_again(void **state)
{
    (void)state;
    assert_int_equal(rmdir(fixture.folder), 0);
    drain_and_write();
    assert_int_equal(recording_error(fixture.recording), ENOENT);
    assert_int_equal(mkdir(fixture.folder, 0700), 0);
    drain_and_write();
    expect_rows(&node_table, 1);
}

static void a_later_agent_appends(void **state)
{
    (void)state;
    recording_finish(fixture.recording, "finished");
    recording_destroy(fixture.recording);
    fixture.recording = recording_create(fixture.loop, fixture.folder, fixture.settings);
    recording_finish(fixture.recording, "finished");
    expect_rows(&end_table, 2);
}

static void rounding_does_not_add_up(void **state)
{
    (void)state;
    struct node_clock clock = {.scale = (1ULL << 32) / 3 + 1};
    struct tick_shadow shadow = {0};
    uint64_t total = 0;
    for (uint64_t ticks = 1; ticks <= 300000; ticks++)
        total += clock_increase(&clock, TICKS_COUNTER, &shadow, ticks);
    assert_int_equal(total, 100000);
}

static void the_counter_agrees_with_the_clock(void **state)
{
    (void)state;
    struct node_clock clock;
    clock_start(&clock);
    int64_t before = clock_now(&clock);
    uint64_t ticks = ticks_counter();
    int64_t after = clock_now(&clock);
    usleep(20000);
    clock_calibrate(&clock);
    assert_in_range(clock_time(&clock, TICKS_COUNTER, ticks), before - 50000, after + 50000);
    assert_int_equal(clock_time(&clock, TICKS_COUNTER, 0), 0);
}

static void long_runs_are_sampled_less(void **state)
{
    (void)state;
    const int64_t hour = 3600 * SECOND;
    assert_int_equal(recording_default_interval(SECOND, hour / 2 - 1), SECOND);
    assert_int_equal(recording_default_interval(SECOND, hour / 2), 2 * SECOND);
    assert_int_equal(recording_default_interval(SECOND, 1000 * hour), 30 * SECOND);
    assert_int_equal(recording_instance_rate(120 * SECOND), LIVE_INSTANCE_RATE);
    assert_int_equal(recording_instance_rate(480 * SECOND), LIVE_INSTANCE_RATE / 8);
    assert_int_equal(recording_instance_rate(4 * hour), 1);
    uint64_t in_a_day = 0;
    for (int64_t age = 0; age < 24 * hour; age += SECOND)
        in_a_day += recording_instance_rate(age);
    assert_in_range(in_a_day, 700000, 800000);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(rows_hold_increases),
        TEST(an_unpublished_record_is_read_later),
        TEST(unused_pages_stay_unallocated),
        TEST(instances_wrap_around_the_ring),
        TEST(rings_are_emptied_within_a_long_interval),
        TEST(a_call_in_progress_is_described),
        TEST(an_open_region_is_counted_once),
        TEST(a_second_segment_means_exec),
        TEST(a_process_with_no_visible_pid_ends_with_its_mapping),
        TEST(unsafe_segments_are_refused),
        TEST(broken_records_are_skipped),
        TEST(noise_leaves_the_file_readable),
        TEST(usage_and_binding_come_from_proc),
        TEST(a_full_disk_loses_nothing_once_it_has_room),
        TEST(a_missing_folder_is_tried_again),
        TEST(a_later_agent_appends),
        cmocka_unit_test(rounding_does_not_add_up),
        cmocka_unit_test(the_counter_agrees_with_the_clock),
        cmocka_unit_test(long_runs_are_sampled_less),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
