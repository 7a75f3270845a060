/* Node health, from files laid out as in proc/ and sys/ to the profile's metrics; and slow I/O set
 * against it. */
#include "profile_fixture.h"

#include "agent/health/sampler.h"
#include "analysis/diff/diff.h"
#include "analysis/io/slow.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static char root[] = "/tmp/sonde-health-XXXXXX";

static int make_root(void **state)
{
    (void)state;
    return mkdtemp(root) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int remove_root(void **state)
{
    (void)state;
    return nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

/* Each # in `text` is followed by a number, which is multiplied by `n`. */
static void put_file(const char *below, long n, const char *text)
{
    char *path = xformat("%s/%s", root, below);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    for (char *end; *text; text++) {
        if (*text == '#') {
            fprintf(file, "%ld", n * strtol(text + 1, &end, 10));
            text = end - 1;
        } else {
            fputc(*text, file);
        }
    }
    fclose(file);
    free(path);
}

#define NFS_MOUNT(point)                                                                           \
    "device srv:/export mounted on " point " with fstype nfs4 statvers=1.1\n"                      \
    "\topts:\trw,vers=4.2,rsize=1048576\n\tage:\t900\n\tevents:\t1 2 3 4 5 6 7 8 9\n"              \
    "\tbytes:\t#1 #2 0 0 #7000 #9000 #3 #4\n\tRPC iostats version: 1.1  p/v: 100003/4 (nfs)\n"     \
    "\txprt:\ttcp 0 1 2 0 11 #50 #50 0 #70 0 2 0 0\n\tper-op statistics\n"                         \
    "\t        READ: #10 #12 0 #900 #7000 #1 #20 #30 0\n"                                          \
    "\t       WRITE: #30 #30 0 #9000 #500 #5 #100 #170 0\n\n"

/* The node after `n` equal steps. */
static void put_node(long n)
{
    put_file("proc/stat", n,
             "cpu  #40 #10 #20 #80 #40 #5 #5 0 0 0\ncpu0 #40 #10 #20 #20 0 #5 #5 0 0 0\n"
             "cpu1 0 0 0 #60 #40 0 0 0 0 0\nintr 5 0\nprocs_running 2\nprocs_blocked 6\n");
    put_file("proc/pressure/io", n,
             "some avg10=1.00 avg60=0.00 avg300=0.00 total=#250000\n"
             "full avg10=0.00 avg60=0.00 avg300=0.00 total=#100000\n");
    put_file("proc/meminfo", n,
             "MemTotal:  1000 kB\nMemAvailable:  400 kB\nSwapTotal:  0 kB\nSwapFree:  0 kB\n"
             "Dirty:  32 kB\nWriteback:  0 kB\nWritebackTmp:  9 kB\n");
    put_file("proc/diskstats", n,
             "   7 0 loop0 #9 0 #9 #9 #9 0 #9 #9 0 #9 #9\n"
             "   8 0 sda #10 0 #100 #10 #10 0 #200 #70 0 #500 #80\n"
             "   8 1 sda1 #10 0 #100 #10 #10 0 #200 #70 0 #500 #80\n"
             " 259 0 nvme0n1 0 0 0 0 #10 0 #400 #5 0 #100 #5 0 0 0 0 0 0\n"
             " 259 1 nvme0n1p1 0 0 0 0 #10 0 #400 #5 0 #100 #5 0 0 0 0 0 0\n"
             " 259 2 nvme0n12 0 0 0 0 #10 0 #400 #5 0 #100 #5 0 0 0 0 0 0\n"
             " 253 0 dm-0 #10 0 #100 #10 #10 0 #200 #70 0 #500 #80\n");
    put_file("proc/net/dev", n,
             "Inter-|   Receive |  Transmit\n face |bytes packets|bytes packets\n"
             "    lo: #999 #9 0 0 0 0 0 0 #999 #9 0 0 0 0 0 0\n"
             " bond0: #300 #3 0 0 0 0 0 0 #500 #5 0 0 0 0 0 0\n"
             "   ib0:#300 #3 #1 0 0 0 0 0 #500 #5 0 #2 0 0 0 0\n");
    put_file("sys/class/net/bond0/uevent", n, "DEVTYPE=bond\nINTERFACE=bond0\n");
    put_file("proc/self/mountstats", n,
             "device proc mounted on /proc with fstype proc\n" NFS_MOUNT("/home") NFS_MOUNT(
                 "/bound") "device 10.0.0.1@o2ib:/my-fs mounted on /scratch with fstype lustre\n");
    put_file("sys/kernel/debug/lustre/llite/my-fs-ffff8800/stats", n,
             "snapshot_time             1523008010.817348638 secs.nsecs\n"
             "write_bytes               #4 samples [bytes] 1 4096 #8192 #99\n"
             "write                     #4 samples [usecs] 1 9 #20 #99\n");
    put_file("proc/fs/lustre/osc/my-fs-OST0000-osc-ffff8800/stats", n,
             "req_waittime              #3 samples [usec] 50 9000 #9000 #77777\n");
    put_file("proc/fs/lustre/mdc/my-fs-MDT0000-mdc-ffff8800/stats", n,
             "req_waittime              #1 samples [usecs] 50 9000 #3000 #77777\n");
}

static struct profile *sample_between(long before, long after)
{
    struct memory_run *run = memory_create();
    memory_world(run, 1, 1, AT(1000));
    put_node(before);
    struct health_sampler *sampler = health_sampler_create(root, true, AT(0));
    assert_false(health_sampler_lacks_lustre(sampler));
    put_node(after);
    health_sampler_sample(sampler, AT(1000), run->writer);
    health_sampler_destroy(sampler);
    memory_frame(run, AT(1000));
    return must_load(&run->source, (struct profile_options){0});
}

static void test_every_source_gives_its_metrics(void **state)
{
    (void)state;
    static const double expected[HEALTH_METRICS] = {
        [HEALTH_CPU_BUSY] = 0.4,
        [HEALTH_IOWAIT] = 0.2,
        [HEALTH_BLOCKED] = 6,
        [HEALTH_CPU_PRESSURE] = NAN,
        [HEALTH_MEMORY_PRESSURE] = NAN,
        [HEALTH_IO_PRESSURE] = 0.25,
        [HEALTH_MEMORY_USED] = 600 * 1024,
        [HEALTH_DIRTY] = 32 * 1024,
        [HEALTH_DISK_READ] = 100 * 512,
        [HEALTH_DISK_WRITTEN] = 1000 * 512,
        [HEALTH_DISK_BUSY] = 0.5,
        [HEALTH_DISK_LATENCY] = 0.09 / 40,
        [HEALTH_NETWORK_RECEIVED] = 300,
        [HEALTH_NETWORK_SENT] = 500,
        [HEALTH_NETWORK_ERRORS] = 3,
        [HEALTH_NFS_READ] = 7000,
        [HEALTH_NFS_WRITTEN] = 9000,
        [HEALTH_NFS_LATENCY] = 0.005,
        [HEALTH_NFS_RETRANSMISSIONS] = 2,
        [HEALTH_LUSTRE_WRITTEN] = 8192,
        [HEALTH_LUSTRE_LATENCY] = 0.003,
    };
    struct profile *profile = sample_between(5, 6);
    const struct node_health *health = profile_health(profile, 0);
    for (enum health_metric metric = 0; metric < HEALTH_METRICS; metric++) {
        double value = health_mean(health, metric, 0, 1), wanted = expected[metric];
        if (isnan(wanted) ? !isnan(value) : !(fabs(value - wanted) <= 1e-6 * wanted))
            fail_msg("%s is %g, not %g", health_metrics[metric].name, value, wanted);
    }
    assert_int_equal(health->cores.count, 2);
    assert_int_equal(health->cores.items[1].iowait_ns, 400 * MS);
    assert_string_equal(health->devices.items[health->devices.count - 1].name, "my-fs");
    profile_destroy(profile);
}

static void test_a_counter_that_was_reset_is_not_measured(void **state)
{
    (void)state;
    struct profile *profile = sample_between(6, 1);
    assert_true(isnan(health_mean(profile_health(profile, 0), HEALTH_LUSTRE_WRITTEN, 0, 1)));
    assert_true(isnan(health_mean(profile_health(profile, 0), HEALTH_DISK_BUSY, 0, 1)));
    profile_destroy(profile);
}

/* Two nodes write ten times a second. From `from` to `to`, writes on "slow" take 90 ms and not 5,
 * and it has six blocked processes. Its dirty pages are high at another time. */
static struct profile *run_with_stall(int seconds, int from, int to)
{
    struct memory_run *run = memory_create();
    for (int rank = 0; rank < 2; rank++) {
        frame_writer_destroy(run->writer);
        run->writer = frame_writer_create((uint64_t)rank + 1);
        ADD(run, node, rank ? "slow" : "fine", "boot", .interval_ns = 1000 * MS);
        ADD(run, process, 1, .identity = LIVE_LAUNCHED, .world = 1, .rank = rank, .ranks = 2,
            .started = AT(0), .exited = AT(seconds * 1000L));
        ADD(run, io_file, 1, IO_POSIX, IO_FILE, "/out");
        for (long second = 0; second < seconds; second++) {
            bool stalls = rank && second >= from && second < to;
            uint64_t ns = stalls ? 90 * MS : 5 * MS;
            for (long i = 0; i < 10; i++)
                ADD(run, io_event, 1, 0, 1, 0, IO_WRITE, 0, AT(second * 1000 + i * 100), ns,
                    (second * 10 + i) << 20, 1 << 20);
            ADD(run, io_total, 1, 1, 0, IO_WRITE, 0, 10, 10 << 20, 10 * ns);
            ADD(run, health, AT(second * 1000 + 1000), 1000 * MS,
                .blocked = stalls ? 6 : second % 2, .dirty_bytes = second == 1 ? 1 << 30 : 0);
            memory_frame(run, AT(second * 1000 + 1000));
        }
    }
    return must_load(&run->source, (struct profile_options){0});
}

static void check_stall(int from, int to, enum evidence_strength strength)
{
    struct profile *profile = run_with_stall(20, from, to);
    struct analysis_context *context = analysis_create(profile, NULL);
    const struct io_slow *slow = analysis_get(context, &io_slow_analysis);
    assert_int_equal(slow->phases.count, to > from);
    VEC_FOR (phase, &slow->phases) {
        assert_near(phase->from, from, 0.05);
        assert_near(phase->to, to, 0.05);
        assert_near(phase->lost_seconds, 0.85 * (to - from), 0.01);
        assert_int_equal(phase->nodes.count, 1);
        assert_string_equal(profile->nodes.items[phase->nodes.items[0]].host, "slow");
        assert_int_equal(phase->evidence.count, 1);
        assert_int_equal(phase->evidence.items->metric, HEALTH_BLOCKED);
        assert_int_equal(phase->evidence.items->strength, strength);
    }
    analysis_destroy(context);
    profile_destroy(profile);
}

static void test_a_slow_phase_names_its_node_and_metric(void **state)
{
    (void)state;
    check_stall(0, 0, EVIDENCE_WEAK);
    check_stall(8, 14, EVIDENCE_STRONG);
    check_stall(8, 9, EVIDENCE_WEAK);
    check_stall(0, 20, EVIDENCE_STRONG);
}

static void test_diff_explains_the_slow_run(void **state)
{
    (void)state;
    struct profile *fast = run_with_stall(10, 0, 0), *slow = run_with_stall(20, 4, 16);
    struct analysis_context *a = analysis_create(fast, NULL), *b = analysis_create(slow, NULL);
    struct diff *diffs[] = {diff_create(), diff_create()};
    for (size_t i = 0; i < COUNT_OF(diffs); i++) {
        diff_add_run(diffs[i], DIFF_BEFORE, i ? b : a);
        diff_add_run(diffs[i], DIFF_AFTER, i ? a : b);
        diff_finish(diffs[i]);
        assert_int_equal(diffs[i]->explanations.count, 1);
        assert_non_null(strstr(diffs[i]->explanations.items[0], "slowest node was slow"));
        assert_non_null(
            strstr(diffs[i]->explanations.items[0], "blocked processes (3.8 against 0.5)"));
        diff_destroy(diffs[i]);
    }
    analysis_destroy(a);
    analysis_destroy(b);
    profile_destroy(fast);
    profile_destroy(slow);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_source_gives_its_metrics),
        cmocka_unit_test(test_a_counter_that_was_reset_is_not_measured),
        cmocka_unit_test(test_a_slow_phase_names_its_node_and_metric),
        cmocka_unit_test(test_diff_explains_the_slow_run),
    };
    return cmocka_run_group_tests(tests, make_root, remove_root);
}
