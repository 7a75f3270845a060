/* Running the user's command so that, from outside, `sonde run` behaves as the command would.
 *
 * Terminals and launchers signal a whole process group, so the command has such a signal already;
 * passed on, it would come twice, and mpirun skips its clean-up on a second interrupt. A signal
 * does not say whether it went to a group. So a witness, an idle process in the same group, reports
 * what it receives, and only the signals that it did not see are passed on. */
#include "cli/run/child.h"

#include "base/memory.h"
#include "cli/command.h"
#include "record/ticks.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL_BASE = 128,
    WITNESS_MS = 100, /* Slurm signals a step's processes one by one */
    STALE_MS = 3000,
};

/* What the witness writes to its pipe. */
struct sighting {
    int64_t number, ms;
};

static int64_t monotonic_ms(void)
{
    return (int64_t)(ticks_monotonic() / 1000000);
}

/* On failure, also writes a byte to `alarm` unless it is -1. */
static _Noreturn void execute(char **command, int alarm)
{
    execvp(command[0], command);
    int cause = errno;
    while (alarm >= 0 && write(alarm, "", 1) < 0 && errno == EINTR)
        continue;
    bool missing = cause == ENOENT || cause == ENOTDIR;
    command_say("cannot run %s: %s", command[0],
                missing && !strchr(command[0], '/') ? "command not found" : strerror(cause));
    _exit(missing ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

void child_exec(char **command)
{
    execute(command, -1);
}

/* Job control stops `sonde run` together with its command, as the shell expects. */
static void fill_caught(sigset_t *caught)
{
    static const int job_control[] = {SIGTSTP, SIGTTIN, SIGTTOU};
    sigfillset(caught);
    for (size_t i = 0; i < COUNT_OF(job_control); i++)
        sigdelset(caught, job_control[i]);
}

/* SIGKILL cannot be passed on, so the kernel is asked to. */
static pid_t fork_dependent(void)
{
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent)
            raise(SIGKILL);
    }
    return pid;
}

/* A signal sent by name to `sonde run` must miss the witness, or it would pass for a group's. */
static void rename_witness(char **command)
{
    static const char name[] = "signal-witness";
    prctl(PR_SET_NAME, name);
    while (command[1])
        command++;
    char *first = program_invocation_name;
    char *end = *command + strlen(*command);
    if (first < end) {
        memset(first, 0, (size_t)(end - first));
        snprintf(first, (size_t)(end - first), "%s", name);
    }
}

static void start_witness(struct child *child, char **command)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
        return;
    child->witness = fork_dependent();
    if (child->witness == 0) {
        rename_witness(command);
        for (;;) {
            struct sighting report = {.number = sigwaitinfo(&child->caught, NULL)};
            report.ms = monotonic_ms();
            if (report.number > 0 && write(ends[1], &report, sizeof(report)) < 0 && errno != EAGAIN)
                _exit(0);
        }
    }
    close(ends[1]);
    child->witness_pipe = ends[0];
}

/* The witness may report signals in another order than they reach this process, and two where
 * only one does. So reports are kept, but not for long: a stale one would swallow a signal. */
static bool witness_saw(struct child *child, int number)
{
    struct pollfd watch = {.fd = child->witness_pipe, .events = POLLIN};
    struct sightings *wanted = &child->seen[number];
    for (;;) {
        if (monotonic_ms() - wanted->latest_ms > STALE_MS)
            wanted->count = 0;
        struct sighting report;
        if (poll(&watch, 1, wanted->count > 0 ? 0 : WITNESS_MS) <= 0 ||
            read(child->witness_pipe, &report, sizeof(report)) != sizeof(report))
            break;
        child->seen[report.number].count++;
        child->seen[report.number].latest_ms = report.ms;
    }
    if (wanted->count == 0)
        return false;
    wanted->count = number < SIGRTMIN ? 0 : wanted->count - 1;
    return true;
}

static bool take_pending(const sigset_t *signals)
{
    return sigtimedwait(signals, NULL, &(struct timespec){0}) > 0;
}

static void pass_on(struct child *child, int number)
{
    bool delivered = witness_saw(child, number) && getpgid(child->pid) == getpgrp();
    if (!delivered) {
        kill(child->pid, number);
    } else if (number < SIGRTMIN) {
        /* timeout(1) signals its child and then the group, which the command takes as one. */
        sigset_t same;
        sigemptyset(&same);
        sigaddset(&same, number);
        take_pending(&same);
    }
}

bool child_start(struct child *child, char **command)
{
    *child = (struct child){.witness = -1, .witness_pipe = -1};
    sigset_t mask;
    fill_caught(&child->caught);
    sigprocmask(SIG_BLOCK, &child->caught, &mask);

    /* With SIGCHLD ignored, the command's status would be thrown away. */
    struct sigaction inherited;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited);
    int alarm[2] = {-1, -1};
    child->pid = pipe2(alarm, O_CLOEXEC) == 0 ? fork_dependent() : -1;
    if (child->pid > 0) {
        close(alarm[1]);
        start_witness(child, command);
        char byte = 0;
        child->ran = read(alarm[0], &byte, 1) != 1;
        close(alarm[0]);
        return true;
    }
    sigaction(SIGCHLD, &inherited, NULL);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    if (child->pid == 0)
        execute(command, alarm[1]);
    return false;
}

int child_wait(struct child *child)
{
    int status = 0;
    while (waitpid(child->pid, &status, WNOHANG) == 0) {
        siginfo_t info;
        int number = sigwaitinfo(&child->caught, &info);
        if (number > 0 && number != SIGCHLD && info.si_pid != getpid())
            pass_on(child, number);
    }
    if (child->witness > 0) {
        kill(child->witness, SIGKILL);
        waitpid(child->witness, NULL, 0);
    }
    if (child->witness_pipe >= 0)
        close(child->witness_pipe);

    /* What is pending now was meant for the command. */
    while (take_pending(&child->caught))
        continue;
    return status;
}

void child_epilogue(const struct child *child, void (*task)(const void *), const void *argument)
{
    pid_t pid = fork_dependent();
    if (pid == 0) {
        task(argument);
        _exit(0);
    }
    while (pid > 0 && waitpid(pid, NULL, WNOHANG) == 0) {
        int number = sigwaitinfo(&child->caught, NULL);
        if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT)
            kill(pid, SIGKILL);
    }
}

int child_shell_status(int status)
{
    return WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

void child_exit_alike(int status)
{
    if (WIFSIGNALED(status)) {
        /* A core file of Sonde's could replace the command's. */
        prctl(PR_SET_DUMPABLE, 0);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        sigset_t fatal;
        sigemptyset(&fatal);
        sigaddset(&fatal, WTERMSIG(status));
        signal(WTERMSIG(status), SIG_DFL);
        raise(WTERMSIG(status));
        sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    }
    _exit(child_shell_status(status));
}
