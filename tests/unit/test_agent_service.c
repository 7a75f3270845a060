/* The agent's side of the channel, over real sockets and with real processes. */
#include "agent_fixture.h"

#include "agent/service.h"
#include "record/channel.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

static struct service *service;
static struct sockaddr_un address;
static socklen_t address_length;
static int holder;

static int dial(void)
{
    int fd = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    if (connect(fd, (struct sockaddr *)&address, address_length) == 0)
        return fd;
    close(fd);
    return -1;
}

static void tell(int connection, enum channel_request request)
{
    assert_int_equal(channel_send(connection, request, NULL, 0, -1), 0);
}

static int setup(void **state)
{
    fixture_setup(state);
    int listener = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    address = (struct sockaddr_un){.sun_family = AF_UNIX};
    assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof(sa_family_t)), 0);
    address_length = sizeof address;
    getsockname(listener, (struct sockaddr *)&address, &address_length);
    listen(listener, 128);
    service = service_create(fixture.recording, listener, NULL);
    holder = dial();
    tell(holder, CHANNEL_HOLD);
    return 0;
}

static int teardown(void **state)
{
    close(holder);
    service_destroy(service);
    return fixture_teardown(state);
}

/* Serves all that is waiting. Returns whether the agent stays. */
static bool serve(void)
{
    int64_t deadline;
    bool stays = true;
    for (int events = 1; stays && events > 0;) {
        events = loop_wait(fixture.loop, 0);
        stays = service_advance(service, &deadline);
    }
    return stays;
}

static struct channel_answer hear(int connection)
{
    struct channel_answer answer;
    assert_int_equal(channel_await(connection, &answer, 0), 0);
    return answer;
}

/* A process that has sent a segment with one call in it, and has stopped itself. */
static pid_t start_rank(void)
{
    struct fake fake = fake_create(F_SEAL_SHRINK);
    fake_site(&fake, "MPI_Send")->count = 1;
    pid_t pid = fork();
    if (pid == 0) {
        channel_send(dial(), CHANNEL_SEGMENT, NULL, 0, fake.fd);
        for (int fd = STDERR_FILENO + 1; fd < 256; fd++)
            close(fd);
        raise(SIGSTOP);
        _exit(0);
    }
    waitpid(pid, NULL, WUNTRACED);
    fake_destroy(&fake);
    return pid;
}

static void kill_rank(pid_t pid)
{
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
}

static void expect_end(const char *reason)
{
    const struct end_row *end = expect_rows(&end_table, 1);
    assert_string_equal(end->reason, reason);
}

static void release_is_answered_after_the_end_mark(void **state)
{
    (void)state;
    static const char facts[] = "command\0./app\0torn\0no end";
    channel_send(holder, CHANNEL_FACTS, facts, sizeof facts - 1, -1);
    kill_rank(start_rank()); /* dead before its segment is accepted */
    tell(holder, CHANNEL_RELEASE);
    assert_false(serve());
    assert_int_equal(hear(holder).error, 0);
    expect_end("finished");
    expect_rows(&call_table, 1);
    const struct fact_row *fact = expect_rows(&fact_table, 1);
    assert_string_equal(fact->value, "./app");
    assert_int_equal(dial(), -1);
}

static void a_signal_drains_and_the_agent_stays_for_its_processes(void **state)
{
    (void)state;
    pid_t rank = start_rank();
    assert_true(serve());
    service_signalled(service, "SIGTERM");
    assert_true(serve());
    expect_rows(&call_table, 1);
    tell(holder, CHANNEL_RELEASE);
    assert_true(serve());
    hear(holder);

    kill_rank(rank);
    int64_t deadline = 0;
    do
        loop_wait(fixture.loop, deadline);
    while (service_advance(service, &deadline));
    expect_end("SIGTERM");
}

static void an_end_is_seen_without_a_pidfd(void **state)
{
    (void)state;
    pid_t rank = start_rank();
    assert_true(serve());
    struct process *process = recording_find(fixture.recording, rank);
    loop_close(fixture.loop, &process->exit_watch);
    assert_true(process_poll(process));
    kill(rank, SIGKILL);
    siginfo_t zombie;
    waitid(P_PID, (id_t)rank, &zombie, WEXITED | WNOWAIT);
    assert_false(process_poll(process));
    assert_true(process->row.ended > 0);
    waitpid(rank, NULL, 0);
}

static void a_flush_drains_only_its_own_process(void **state)
{
    (void)state;
    pid_t other = start_rank();
    struct fake fake = fake_create(F_SEAL_SHRINK);
    fake_site(&fake, "MPI_Recv")->count = 5;
    channel_send(holder, CHANNEL_SEGMENT, NULL, 0, fake.fd);
    tell(holder, CHANNEL_FLUSH);
    serve();
    kill_rank(other);
    hear(holder);
    const struct call_row *call = expect_rows(&call_table, 1);
    assert_int_equal(call->count, 5);
    fake_destroy(&fake);
}

static void a_straggler_is_served(void **state)
{
    (void)state;
    int straggler = dial();
    tell(holder, CHANNEL_RELEASE);
    assert_true(serve());
    tell(straggler, CHANNEL_FLUSH);
    assert_false(serve());
    hear(straggler);
    close(straggler);
}

static void one_answer_carries_the_warning(void **state)
{
    (void)state;
    rmdir(fixture.folder);
    tell(holder, CHANNEL_FLUSH);
    tell(holder, CHANNEL_FLUSH);
    serve();
    mkdir(fixture.folder, 0700);
    struct channel_answer first = hear(holder);
    struct channel_answer second = hear(holder);
    assert_true(first.error == ENOENT && first.first_to_hear);
    assert_true(second.error == ENOENT && !second.first_to_hear);
}

static void malformed_messages_are_passed_over(void **state)
{
    (void)state;
    static const char oversized[2 * CHANNEL_MAX_MESSAGE] = {CHANNEL_RELEASE};
    assert_true(send(holder, "x", 1, 0) > 0 && send(holder, oversized, sizeof oversized, 0) > 0);
    tell(holder, CHANNEL_SEGMENT);
    tell(holder, CHANNEL_FLUSH);
    assert_true(serve());
    hear(holder);
    assert_true(has_gap("did not arrive"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(release_is_answered_after_the_end_mark),
        TEST(a_signal_drains_and_the_agent_stays_for_its_processes),
        TEST(an_end_is_seen_without_a_pidfd),
        TEST(a_flush_drains_only_its_own_process),
        TEST(a_straggler_is_served),
        TEST(one_answer_carries_the_warning),
        TEST(malformed_messages_are_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
