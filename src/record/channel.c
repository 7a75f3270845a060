/* How probes and `sonde run` reach their node's agent, and start it when there is none. */
#include "record/channel.h"

#include "base/hash.h"
#include "base/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    PATIENCE_MS = 2000, /* with an agent that is closing, or is not reading */
    RETRY_MS = 2,
    BACKLOG = 4096,
};

struct address {
    struct sockaddr_un name;
    socklen_t length;
};

static int checked(long result)
{
    return result < 0 ? -errno : (int)result;
}

static int64_t now_ms(void)
{
    struct timespec now = {0};
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static struct timespec span_of(int64_t ms)
{
    return (struct timespec){.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000};
}

/* The host is part of the name because containers may share a network but not a host name. */
static struct address address_of(const char *run)
{
    static const char prefix[] = "\0sonde-";
    struct utsname system = {0};
    syscall(SYS_uname, &system);
    uint64_t key = hash_combine(hash_text(run), hash_text(system.nodename));
    key = hash_combine(key, (uint64_t)syscall(SYS_geteuid));

    struct address address = {.name.sun_family = AF_UNIX};
    size_t length = sizeof(prefix) - 1;
    memcpy(address.name.sun_path, prefix, length);
    for (int shift = 60; shift >= 0; shift -= 4)
        address.name.sun_path[length++] = "0123456789abcdef"[(key >> shift) & 15];
    address.length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
    return address;
}

/* Never 0, 1 or 2: a program that was started without one of those must not write into ours. */
static int open_socket(void)
{
    int low = checked(syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
    if (low < 0 || low > STDERR_FILENO)
        return low;
    int high = checked(syscall(SYS_fcntl, low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    syscall(SYS_close, low);
    return high;
}

static int check_peer(int connection)
{
    struct ucred peer = {0};
    socklen_t length = sizeof(peer);
    if (syscall(SYS_getsockopt, connection, SOL_SOCKET, SO_PEERCRED, &peer, &length) < 0)
        return -errno;
    return peer.uid == (uid_t)syscall(SYS_geteuid) ? 0 : -EACCES;
}

static int connect_to(const struct address *address)
{
    int connection = open_socket();
    if (connection < 0)
        return connection;
    struct timeval limit = {.tv_sec = PATIENCE_MS / 1000};
    syscall(SYS_setsockopt, connection, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
    int result = checked(syscall(SYS_connect, connection, &address->name, address->length));
    if (result == 0)
        result = check_peer(connection);
    if (result == 0)
        return connection;
    syscall(SYS_close, connection);
    return result;
}

enum {
    STACK_BYTES = 128 * 1024,
    KERNEL_SIGNALS = 64,
    MOST_CPUS = 8192,
    MOST_DESCRIPTORS = 1 << 20,
};

/* Both children share the caller's memory, while it waits, so a large job is never copied. Neither
 * has an exit signal, so the job gets no SIGCHLD and a plain wait() does not see them. */
#define SPAWN_FLAGS (CLONE_VM | CLONE_VFORK)

struct spawn {
    const char *arguments[4];
    char **environment;
    char *agent_stack;
    int listener;
    int error;
};

static void set_signal_mask(uint64_t mask, uint64_t *previous)
{
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, previous, sizeof(mask));
}

static void reset_signals(void)
{
    const uint64_t default_action[8] = {0}; /* all zeros on every architecture */
    for (int number = 1; number <= KERNEL_SIGNALS; number++)
        syscall(SYS_rt_sigaction, number, default_action, NULL, sizeof(uint64_t));
    set_signal_mask(0, NULL);
}

/* The kernel narrows this to the CPUs that the job's cpuset allows. */
static void unbind(void)
{
    unsigned char every_cpu[MOST_CPUS / 8];
    memset(every_cpu, 0xff, sizeof(every_cpu));
    syscall(SYS_sched_setaffinity, 0, sizeof(every_cpu), every_cpu);
}

static void close_from(int first)
{
#ifdef SYS_close_range
    if (syscall(SYS_close_range, first, ~0U, 0) == 0)
        return;
#endif
    struct rlimit limit = {.rlim_cur = MOST_DESCRIPTORS};
    syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    for (int fd = first; (rlim_t)fd < limit.rlim_cur && fd < MOST_DESCRIPTORS; fd++)
        syscall(SYS_close, fd);
}

static void keep_only(int listener)
{
    if (listener != CHANNEL_LISTENER_FD)
        syscall(SYS_dup3, listener, CHANNEL_LISTENER_FD, 0);
    syscall(SYS_fcntl, CHANNEL_LISTENER_FD, F_SETFD, 0);
    close_from(CHANNEL_LISTENER_FD + 1);
    for (int fd = 0; fd < CHANNEL_LISTENER_FD; fd++) {
        syscall(SYS_close, fd);
        syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR);
    }
}

static int become_agent(void *argument)
{
    struct spawn *spawn = argument;
    keep_only(spawn->listener);
    unbind();
    syscall(SYS_chdir, "/");
    reset_signals();
    syscall(SYS_execve, spawn->arguments[0], spawn->arguments, spawn->environment);
    spawn->error = errno;
    /* At exit the caller resumes before descriptors close, and would find the name still taken. */
    syscall(SYS_close, CHANNEL_LISTENER_FD);
    return 1;
}

/* Ends at once, which makes the agent an orphan. */
static int become_parent(void *argument)
{
    struct spawn *spawn = argument;
    syscall(SYS_setsid);
    if (clone(become_agent, spawn->agent_stack, SPAWN_FLAGS, spawn) < 0)
        spawn->error = errno;
    return 0;
}

/* Copies the environment's pointers to `copy`, and its preloads other than the probe to `text`. */
static void copy_environment(char **copy, size_t count, const char *preloads, char *text)
{
    static const char prefix[] = "LD_PRELOAD=";
    for (size_t i = 0; i < count; i++)
        if (strncmp(environ[i], prefix, sizeof(prefix) - 1) != 0)
            *copy++ = environ[i];
    char *others = mempcpy(text, prefix, sizeof(prefix) - 1);
    launch_other_preloads(preloads, others);
    if (*others)
        *copy++ = text;
    *copy = NULL;
}

static int spawn_agent(const char *agent, const char *run, int listener)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    const char *preloads = launch_variable("LD_PRELOAD");
    size_t stacks = 2 * (size_t)STACK_BYTES;
    size_t pointers = (count + 2) * sizeof(char *);
    size_t size = stacks + pointers + sizeof("LD_PRELOAD=") + (preloads ? strlen(preloads) : 0);
    long mapped =
        syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);
    if (mapped == -1)
        return -errno;
    char *memory = (char *)mapped; /* NOLINT(performance-no-int-to-ptr) */

    struct spawn spawn = {.arguments = {agent, "--run", run, NULL},
                          .environment = (char **)(memory + stacks),
                          .agent_stack = memory + stacks,
                          .listener = listener};
    copy_environment(spawn.environment, count, preloads, memory + stacks + pointers);

    /* The job's handlers must not run in a child. */
    uint64_t mask = 0;
    set_signal_mask(~(uint64_t)0, &mask);
    int child = clone(become_parent, memory + STACK_BYTES, SPAWN_FLAGS, &spawn);
    if (child < 0)
        spawn.error = errno;
    else
        syscall(SYS_wait4, child, NULL, __WCLONE, NULL);
    set_signal_mask(mask, NULL);
    syscall(SYS_munmap, memory, size);
    return -spawn.error;
}

/* Connects before the agent starts, so that it never finds itself with nothing to wait for. */
static int connect_to_new_agent(const struct address *address, const char *run, const char *agent)
{
    int listener = open_socket();
    if (listener < 0)
        return listener;
    int result = checked(syscall(SYS_bind, listener, &address->name, address->length));
    if (result == 0)
        result = checked(syscall(SYS_listen, listener, BACKLOG));
    if (result == 0)
        result = connect_to(address);
    if (result >= 0) {
        int spawned = spawn_agent(agent, run, listener);
        if (spawned < 0) {
            syscall(SYS_close, result);
            result = spawned;
        }
    }
    syscall(SYS_close, listener);
    return result;
}

int channel_connect(const char *run, const char *agent_path)
{
    struct address address = address_of(run);
    int64_t deadline = now_ms() + PATIENCE_MS;
    for (;;) {
        int result = connect_to(&address);
        if (result == -ECONNREFUSED && agent_path)
            result = connect_to_new_agent(&address, run, agent_path);

        /* A name that is bound but refuses belongs to an agent that is starting or closing. */
        if ((result != -EADDRINUSE && result != -EINTR) || now_ms() >= deadline)
            return result;
        struct timespec pause = span_of(RETRY_MS);
        syscall(SYS_nanosleep, &pause, NULL);
    }
}

/* Unlike a socket's own time limit, the deadline does not start again after each signal. */
static int wait_until(int connection, short events, int64_t deadline)
{
    int64_t left = deadline - now_ms();
    if (left <= 0)
        return -ETIMEDOUT;
    struct pollfd watch = {.fd = connection, .events = events};
    struct timespec limit = span_of(left);
    int result = checked(syscall(SYS_ppoll, &watch, 1, &limit, NULL, 0));
    return result < 0 && result != -EINTR ? result : 0;
}

int channel_send(int connection, enum channel_request request, const void *body, size_t length,
                 int descriptor)
{
    uint32_t code = request;
    if (length > CHANNEL_MAX_MESSAGE - sizeof(code))
        return -EMSGSIZE;
    struct iovec parts[] = {{&code, sizeof(code)}, {(void *)body, length}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = length ? 2 : 1};
    union {
        char bytes[CMSG_SPACE(sizeof(int))];
        struct cmsghdr header;
    } control = {{0}};
    if (descriptor >= 0) {
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        control.header.cmsg_len = CMSG_LEN(sizeof(int));
        memcpy(control.bytes + CMSG_LEN(0), &descriptor, sizeof(int));
        message.msg_control = control.bytes;
        message.msg_controllen = sizeof(control.bytes);
    }

    int64_t deadline = now_ms() + PATIENCE_MS;
    for (;;) {
        int sent = checked(syscall(SYS_sendmsg, connection, &message, MSG_NOSIGNAL | MSG_DONTWAIT));
        /* An agent with messages still to read needs no waking. */
        if (sent >= 0 || (sent == -EAGAIN && request == CHANNEL_WAKE))
            return 0;
        int result = sent == -EAGAIN ? wait_until(connection, POLLOUT, deadline) : sent;
        if (result < 0)
            return result;
    }
}

int channel_await(int connection, struct channel_answer *answer, int timeout_ms)
{
    int64_t deadline = now_ms() + timeout_ms;
    for (;;) {
        int length = checked(
            syscall(SYS_recvfrom, connection, answer, sizeof(*answer), MSG_DONTWAIT, NULL, NULL));
        if (length == (int)sizeof(*answer))
            return 0;
        if (length >= 0)
            return length == 0 ? -ECONNRESET : -EPROTO;
        int result = length == -EAGAIN ? wait_until(connection, POLLIN, deadline) : length;
        if (result < 0)
            return result;
    }
}
