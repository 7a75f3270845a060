/* Collects a child process's output within limits. */
#include "base/capture.h"

#include "base/memory.h"
#include "base/nanoseconds.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 65536,
    MOST_COMPLAINT_BYTES = 4096,
    NOT_STARTED = 127,
};

struct work {
    const char *const *argv, *const *variables;
    const char *path; /* if there is no command */
};

/* Children that were killed, but may be held in the kernel. With no room here, none is started. */
static pid_t stragglers[64];

static pid_t *reap_stragglers(void)
{
    pid_t *vacant = NULL;
    for (size_t i = 0; i < COUNT_OF(stragglers); i++) {
        if (stragglers[i] && waitpid(stragglers[i], NULL, WNOHANG) != 0)
            stragglers[i] = 0;
        if (!stragglers[i])
            vacant = &stragglers[i];
    }
    return vacant;
}

static int64_t now_ms(void)
{
    return nanoseconds_on(CLOCK_MONOTONIC) / MILLISECOND;
}

static _Noreturn void copy_file(const char *path)
{
    char chunk[CHUNK_BYTES];
    int file = open(path, O_RDONLY);
    ssize_t got = -1;
    while (file >= 0 && (got = read(file, chunk, sizeof chunk)) > 0)
        if (write(STDOUT_FILENO, chunk, (size_t)got) != got)
            _exit(1);
    _exit(got < 0);
}

/* A child that hangs must not outlive a parent that is killed: it shares the parent's locks. */
static _Noreturn void be_child(const struct work *work, pid_t parent, int out, int complaints)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(NOT_STARTED);
    sigset_t none;
    sigemptyset(&none);
    setpgid(0, 0);
    sigprocmask(SIG_SETMASK, &none, NULL);
    dup2(out, STDOUT_FILENO);
    dup2(complaints, STDERR_FILENO);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    if (!work->argv)
        copy_file(work->path);
    for (const char *const *variable = work->variables; variable && *variable; variable++)
        (void)(strchr(*variable, '=') ? putenv((char *)*variable) : unsetenv(*variable));
    execvp(work->argv[0], (char *const *)work->argv);
    dprintf(STDERR_FILENO, "%s", strerror(errno));
    _exit(NOT_STARTED);
}

/* Reads both pipes to their ends. */
static int collect(struct pollfd pipes[2], struct buffer *texts[2], struct capture_limits limits,
                   int64_t deadline, struct error *err)
{
    while (pipes[0].fd >= 0 || pipes[1].fd >= 0) {
        int64_t left = deadline - now_ms();
        if (left <= 0)
            return error_set(err, "no answer within %d s", limits.ms / 1000);
        if (poll(pipes, 2, (int)left) <= 0)
            continue;
        for (int i = 0; i < 2; i++) {
            if (!pipes[i].revents)
                continue;
            ssize_t got = read(pipes[i].fd, buffer_reserve(texts[i], CHUNK_BYTES), CHUNK_BYTES);
            if (got == 0)
                pipes[i].fd = -1;
            if (got > 0 && (i == 0 || texts[i]->length < MOST_COMPLAINT_BYTES))
                texts[i]->length += (size_t)got;
        }
        if (texts[0]->length > limits.bytes)
            return error_set(err, "more than %zu MiB of output", limits.bytes >> 20);
    }
    return 0;
}

static bool await_exit(pid_t child, int64_t deadline, int *status)
{
    for (long pause_ns = 50000; waitpid(child, status, WNOHANG) == 0;
         pause_ns += pause_ns < 10000000 ? pause_ns : 0) {
        if (now_ms() >= deadline)
            return false;
        nanosleep(&(struct timespec){0, pause_ns}, NULL);
    }
    return true;
}

static int supervise(pid_t child, int out_pipe, int complaint_pipe, struct capture_limits limits,
                     struct buffer *out, struct error *err)
{
    struct buffer complaints = {0};
    int64_t deadline = now_ms() + limits.ms;
    int status = 0;
    int result = collect((struct pollfd[]){{out_pipe, POLLIN}, {complaint_pipe, POLLIN}},
                         (struct buffer *[]){out, &complaints}, limits, deadline, err);
    if (result == 0 && !await_exit(child, deadline, &status))
        result = error_set(err, "it did not end within %d s", limits.ms / 1000);
    if (result != 0) {
        kill(-child, SIGKILL);
        kill(child, SIGKILL);
        *reap_stragglers() = child;
    } else if (status != 0) {
        const char *text = buffer_text(&complaints);
        if (*text)
            error_set(err, "%.*s", (int)strcspn(text, "\n"), text);
        else
            error_set(err, "it failed without a message");
        result = WIFEXITED(status) && WEXITSTATUS(status) == NOT_STARTED ? -1 : 1;
    }
    free(complaints.data);
    return result;
}

static int capture(const struct work *work, struct capture_limits limits, struct buffer *out,
                   struct error *err)
{
    if (!reap_stragglers())
        return error_set(err, "too many earlier attempts are still hanging");
    pid_t parent = getpid();
    int ends[4] = {-1, -1, -1, -1};
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 && pipe2(ends + 2, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0)
        be_child(work, parent, ends[1], ends[3]);
    int result = child < 0 ? error_system(err, errno, "cannot make a process") : 0;
    close(ends[1]);
    close(ends[3]);
    if (result == 0)
        result = supervise(child, ends[0], ends[2], limits, out, err);
    close(ends[0]);
    close(ends[2]);
    return result;
}

int capture_command(const char *const *argv, const char *const *variables,
                    struct capture_limits limits, struct buffer *out, struct error *err)
{
    int result = capture(&(struct work){argv, variables}, limits, out, err);
    if (result != 0)
        error_prefix(err, "%s", argv[0]);
    return result;
}

int capture_file(const char *path, struct capture_limits limits, struct buffer *out)
{
    return capture(&(struct work){.path = path}, limits, out, NULL);
}
