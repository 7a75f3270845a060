/* The agent trusts no other user, no path that a segment names, and nothing in a run folder. */
#include "agent_fixture.h"

#include "agent/service.h"
#include "base/hash.h"
#include "record/channel.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

enum {
    NOBODY = 65534
};

/* Valid until the test ends. */
static const char *scratch(const char *name)
{
    char *path = xformat("%s/%s", fixture.folder, name);
    const char *kept = names_keep(&fixture.texts, path);
    free(path);
    return kept;
}

static void create(const char *path, mode_t mode)
{
    assert_int_equal(close(open(path, O_WRONLY | O_CREAT | O_EXCL, mode)), 0);
}

static void need_root(void)
{
    if (geteuid() == 0)
        return;
    print_message("acting as another user takes root\n");
    skip();
}

/* Has the agent name a call site in the file at `path`, and returns why it could not. */
static const char *note_on(const char *path)
{
    struct fake fake = fake_create(F_SEAL_SHRINK);
    struct live_module *module = fake_add(&fake, LIVE_MODULE, sizeof *module + strlen(path) + 1);
    memcpy(module->path, path, strlen(path));
    struct live_site *site = fake_site(&fake, "MPI_Send");
    site->module = fake_reference(&fake, module);
    site->address = site->count = 4096;
    fake_attach(&fake);
    drain_and_write();
    fake_destroy(&fake);
    size_t count;
    const struct symbol_row *rows = read_rows(&symbol_table, &count);
    assert_true(count > 0);
    assert_string_equal(rows[count - 1].module, path);
    assert_string_equal(rows[count - 1].function, "");
    return rows[count - 1].note;
}

static void a_module_that_is_no_program_is_not_read(void **state)
{
    (void)state;
    assert_int_equal(mkfifo(scratch("fifo"), 0600), 0);
    assert_int_equal(symlink("fifo", scratch("link")), 0);
    assert_int_equal(symlink("cycle", scratch("cycle")), 0);
    create(scratch("empty"), 0600);
    create(scratch("future"), 0600);
    const struct timespec far[] = {{INT64_C(1) << 34}, {INT64_C(1) << 34}};
    assert_int_equal(utimensat(AT_FDCWD, scratch("future"), far, 0), 0);
    const char *const names[] = {"fifo", "link", "cycle", "empty", "future", "."};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_string_not_equal(note_on(scratch(names[i])), "");
}

/* An agent has its user's rights and no more, since it serves nobody else. */
static void a_module_that_the_user_may_not_read_gets_a_note(void **state)
{
    (void)state;
    create(scratch("private"), 0);
    drain_and_write();
    assert_int_equal(chmod(fixture.folder, 0755), 0);
    uid_t own = geteuid();
    assert_int_equal(seteuid(own ? own : NOBODY), 0);
    const char *note = note_on(scratch("private"));
    assert_int_equal(seteuid(own), 0);
    assert_true(strstr(note, strerror(EACCES)) || strstr(note, "without libdw"));
}

static void roots_agent_takes_nothing_from_another_user(void **state)
{
    (void)state;
    need_root();
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t length = sizeof address;
    int listener = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof(sa_family_t)), 0);
    getsockname(listener, (struct sockaddr *)&address, &length);
    listen(listener, 8);
    struct service *service = service_create(fixture.recording, listener, NULL);
    struct fake fake = fake_create(F_SEAL_SHRINK);

    for (int is_own = 0; is_own < 2; is_own++) {
        int connection = socket(AF_UNIX, SOCK_SEQPACKET, 0);
        assert_int_equal(seteuid(is_own ? 0 : NOBODY), 0);
        int connected = connect(connection, (struct sockaddr *)&address, length);
        assert_int_equal(seteuid(0), 0);
        assert_int_equal(connected, 0);
        assert_int_equal(channel_send(connection, CHANNEL_SEGMENT, NULL, 0, fake.fd), 0);
        while (loop_wait(fixture.loop, 0) > 0)
            continue;
        assert_int_equal(fixture.recording->processes.count, is_own);
        close(connection);
    }
    fake_destroy(&fake);
    service_destroy(service);
}

static void only_sealed_memory_is_a_segment(void **state)
{
    (void)state;
    struct fake model = fake_create(F_SEAL_SHRINK);
    int ends[2], file = open(scratch("file"), O_RDWR | O_CREAT, 0600);
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(file, model.header, FAKE_BYTES), FAKE_BYTES);
    const int refused[] = {file, ends[0], open(fixture.folder, O_RDONLY)};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_null(recording_attach(fixture.recording, 0, refused[i]));
    close(ends[1]);
    fake_destroy(&model);
}

static void frames_go_through_no_link_and_into_no_fifo(void **state)
{
    (void)state;
    char *path = run_folder_path(fixture.folder, fixture.recording->host);
    const char *other = scratch("other");
    create(other, 0600);
    assert_int_equal(symlink(other, path), 0);
    drain_and_write();
    assert_int_equal(recording_error(fixture.recording), ELOOP);

    assert_int_equal(unlink(path) | link(other, path), 0);
    drain_and_write();
    struct stat status;
    assert_int_equal(stat(other, &status), 0);
    assert_int_equal(status.st_size, 0);

    assert_int_equal(unlink(path) | mkfifo(path, 0600), 0);
    int reader = open(path, O_RDONLY | O_NONBLOCK);
    drain_and_write();
    assert_true(read(reader, &(char){0}, 1) <= 0);
    close(reader);

    assert_int_equal(unlink(path), 0);
    drain_and_write();
    expect_rows(&node_table, 1);
    free(path);
}

static struct fake changing;
static atomic_ulong changes;
static atomic_bool finished;

/* Words are mostly small, or look like references. Sizes and kinds change too. */
static void *keep_changing(void *unused)
{
    uint32_t *words = (uint32_t *)changing.header;
    while (!finished) {
        uint64_t noise = hash_mix(++changes), more = hash_mix(noise);
        uint32_t value = noise % 4 == 0   ? (uint32_t)more
                         : noise % 4 == 1 ? (uint32_t)(more % 70)
                                          : LIVE_FIRST_RECORD + more % 200 * 512;
        LIVE_STORE(words[(noise >> 8) % (changing.end / sizeof *words)], value);
    }
    return unused;
}

static void a_segment_may_change_while_it_is_read(void **state)
{
    (void)state;
    changing = fake_create(F_SEAL_SHRINK);
    fake_site(&changing, "MPI_Send")->count = 1;
    changing.end = LIVE_FIRST_RECORD + 512;
    ((struct live_record *)((char *)changing.header + LIVE_FIRST_RECORD))->size = 512;
    for (unsigned i = 1; i < 200; i++)
        fake_add(&changing, 1 + i % 70, 512);
    fake_attach(&changing);
    drain_and_write();

    pthread_t owner;
    assert_int_equal(pthread_create(&owner, NULL, keep_changing, NULL), 0);
    for (int turn = 0; turn < 100 || changes < 100000; turn++)
        drain_and_write();
    finished = true;
    pthread_join(owner, NULL);
    assert_true(count_rows(&call_table) > 0);
    assert_int_equal(fixture.damaged_frames, 0);
    fake_destroy(&changing);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, fixture_setup, fixture_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_module_that_is_no_program_is_not_read),
        TEST(a_module_that_the_user_may_not_read_gets_a_note),
        TEST(roots_agent_takes_nothing_from_another_user),
        TEST(only_sealed_memory_is_a_segment),
        TEST(frames_go_through_no_link_and_into_no_fifo),
        TEST(a_segment_may_change_while_it_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
