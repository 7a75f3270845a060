/* Starting and reaching an agent. Started with --run, this program stands in for the agent. */
#include "base/memory.h"
#include "record/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#define SELF "/proc/self/exe"

enum {
    PATIENCE_MS = 60000,
    JOBS_DESCRIPTOR = 40,
};

/* One bit for each way in which the stand-in is still tied to the job. */
static int32_t ties_to_job(void)
{
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    char folder[2];
    const char *preloads = getenv("LD_PRELOAD");
    const bool ties[] = {
        fcntl(JOBS_DESCRIPTOR, F_GETFD) != -1,
        sigismember(&blocked, SIGUSR1) == 1,
        signal(SIGHUP, SIG_DFL) != SIG_DFL,
        !getcwd(folder, sizeof(folder)),
        preloads != NULL,
    };
    int32_t bits = 0;
    for (size_t i = 0; i < COUNT_OF(ties); i++)
        bits |= ties[i] << i;
    return bits;
}

/* Answers one request on each of two connections, with its ties and its process id. */
static int stand_in_for_agent(void)
{
    alarm(PATIENCE_MS / 1000);
    struct channel_answer answer = {ties_to_job(), (uint32_t)getpid()};
    for (int i = 0; i < 2; i++) {
        int connection = accept(CHANNEL_LISTENER_FD, NULL, NULL);
        uint32_t request = 0;
        if (recv(connection, &request, sizeof(request), 0) > 0 && request == CHANNEL_FLUSH)
            send(connection, &answer, sizeof(answer), 0);
    }
    return 0;
}

static struct channel_answer ask(const char *run, const char *agent)
{
    int connection = channel_connect(run, agent);
    assert_true(connection > STDERR_FILENO);
    assert_int_equal(fcntl(connection, F_GETFD), FD_CLOEXEC);
    struct channel_answer answer = {0};
    assert_int_equal(channel_await(connection, &answer, 1), -ETIMEDOUT);
    assert_int_equal(channel_send(connection, CHANNEL_FLUSH, NULL, 0, -1), 0);
    assert_int_equal(channel_await(connection, &answer, PATIENCE_MS), 0);
    close(connection);
    return answer;
}

static void the_agent_is_started_once_and_free_of_the_job(void **state)
{
    (void)state;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGHUP, SIG_IGN);
    dup2(STDERR_FILENO, JOBS_DESCRIPTOR);
    setenv("LD_PRELOAD", "/opt/lib/libsonde.so", 1);
    cpu_set_t allowed, one, agents;
    sched_getaffinity(0, sizeof(allowed), &allowed);
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    sched_setaffinity(0, sizeof(one), &one);

    char *run = xformat("/run/of/%d", (int)getpid());
    struct channel_answer first = ask(run, SELF);
    pid_t agent = (pid_t)first.first_to_hear;
    assert_int_equal(first.error, 0);
    assert_int_not_equal(getsid(agent), getsid(0));
    assert_int_equal(sched_getaffinity(agent, sizeof(agents), &agents), 0);
    assert_true(CPU_COUNT(&agents) >= CPU_COUNT(&allowed));
    assert_int_equal(waitpid(-1, NULL, WNOHANG | __WALL), -1);
    sigpending(&signals);
    assert_false(sigismember(&signals, SIGCHLD));

    assert_int_equal(ask(run, SELF).first_to_hear, agent);
    free(run);
}

static void a_missing_agent_is_an_error_and_leaves_the_name_free(void **state)
{
    (void)state;
    char *run = xformat("/other/run/of/%d", (int)getpid());
    assert_int_equal(channel_connect(run, "/no/such/agent"), -ENOENT);
    assert_int_equal(channel_connect(run, NULL), -ECONNREFUSED);
    free(run);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "--run") == 0)
        return stand_in_for_agent();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_agent_is_started_once_and_free_of_the_job),
        cmocka_unit_test(a_missing_agent_is_an_error_and_leaves_the_name_free),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
