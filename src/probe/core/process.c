/* The probe's life in a process: start, fork, exit, and its few words with the agent. */
#include "base/launch.h"
#include "probe/core/describe.h"
#include "probe/core/final_usage.h"
#include "probe/core/probe.h"
#include "probe/core/segment.h"
#include "record/channel.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    FLUSH_TIMEOUT_MS = 3000,
    DEFAULT_SEGMENT_BYTES = 64 << 20,
};

static struct probe_process no_process;
struct probe_process *probe_process = &no_process;
enum tick_source probe_clock;

/* Copied at the start, because programs edit their environment. A fork's child inherits these. */
static char run_folder[PATH_MAX], agent_path[PATH_MAX];
static size_t segment_bytes;
static struct live_header description;
static struct live_header *last_segment;

/* A pipe that nobody reads, or a file at its limit, raises a signal that would end the program. One
 * that was blocked already may be the program's own, and is left pending. */
static void write_harmlessly(const char *line, size_t length)
{
    uint64_t raised = UINT64_C(1) << (SIGPIPE - 1) | UINT64_C(1) << (SIGXFSZ - 1), before = 0;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &raised, &before, sizeof raised);
    raised &= ~before;
    if (syscall(SYS_write, STDERR_FILENO, line, length) < 0 && (errno == EPIPE || errno == EFBIG))
        syscall(SYS_rt_sigtimedwait, &raised, NULL, &(struct timespec){0}, sizeof raised);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
}

void probe_warn(const char *format, ...)
{
    int saved = errno;
    char line[512] = "sonde: ";
    size_t length = strlen(line);
    va_list args;
    va_start(args, format);
    vsnprintf(line + length, sizeof line - length - 1, format, args);
    va_end(args);
    length = strlen(line);
    line[length++] = '\n';
    write_harmlessly(line, length);
    errno = saved;
}

static bool hand_to_agent(int descriptor)
{
    int connection = channel_connect(run_folder, agent_path[0] ? agent_path : NULL);
    if (connection < 0)
        return false;
    int result = channel_send(connection, CHANNEL_SEGMENT, NULL, 0, descriptor);
    syscall(SYS_close, connection);
    return result == 0;
}

/* Without an agent the process still counts, into memory that nobody reads: ranks that insert
 * barriers must all behave alike. */
static void open_segment(void)
{
    struct probe_process *process = probe_process;
    if (__atomic_exchange_n(&process->starting, 1, __ATOMIC_ACQUIRE))
        return;
    if (last_segment) {
        segment_disown(last_segment);
        description.forked = 1;
    }
    description.pid = (int32_t)syscall(SYS_getpid);
    description.parent_pid = (int32_t)syscall(SYS_getppid);
    description.started = probe_now();
    process->started_ns = ticks_monotonic();

    int descriptor;
    last_segment = segment_create(&description, segment_bytes, &descriptor);
    if (descriptor >= 0) {
        process->connected = hand_to_agent(descriptor);
        syscall(SYS_close, descriptor);
    }
    process->top = LIVE_FIRST_RECORD;
    __atomic_store_n(&process->segment, last_segment, __ATOMIC_RELEASE);
}

bool probe_recording(void)
{
    if (probe_process == &no_process)
        return false;
    if (!__atomic_load_n(&probe_process->segment, __ATOMIC_ACQUIRE)) {
        int saved = errno;
        open_segment();
        errno = saved;
    }
    return __atomic_load_n(&probe_process->segment, __ATOMIC_ACQUIRE) != NULL;
}

/* Kernels before 4.14 do not wipe the page. Starting at once lets the agent see a child that only
 * computes. */
static void after_fork_in_child(void)
{
    if (probe_process->segment && probe_process->segment->pid != syscall(SYS_getpid))
        memset(probe_process, 0, sizeof *probe_process);
    probe_recording();
}

static bool copy_variable(char *to, size_t room, const char *name)
{
    const char *value = getenv(name);
    if (!value || !*value || strlen(value) >= room)
        return false;
    memcpy(to, value, strlen(value) + 1);
    return true;
}

static size_t wanted_segment_bytes(void)
{
    const char *text = getenv("SONDE_LIVE_BYTES");
    unsigned long long bytes = text ? strtoull(text, NULL, 10) : 0;
    return bytes >= 1 << 20 && bytes <= 1 << 30 ? bytes : DEFAULT_SEGMENT_BYTES;
}

static void start(void)
{
    if (!copy_variable(run_folder, sizeof run_folder, CHANNEL_RUN_VARIABLE))
        return;
    copy_variable(agent_path, sizeof agent_path, CHANNEL_AGENT_VARIABLE);
    describe_process(&description);
    if (launch_is_launcher(description.executable))
        return;
    probe_clock = description.clock;
    segment_bytes = wanted_segment_bytes();

    void *page =
        mmap(NULL, sizeof no_process, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return;
    madvise(page, sizeof no_process, MADV_WIPEONFORK);
    probe_threads_start();
    pthread_atfork(NULL, NULL, after_fork_in_child);
    probe_process = page;
    open_segment();
}

void probe_start(void)
{
    static uint32_t started;
    if (__atomic_exchange_n(&started, 1, __ATOMIC_ACQ_REL))
        return;
    int saved = errno;
    start();
    errno = saved;
}

__attribute__((constructor(200))) static void at_start(void)
{
    probe_start();
}

uint64_t probe_ticks_per_second(void)
{
    uint64_t ticks = probe_now() - probe_process->segment->started;
    uint64_t ns = ticks_monotonic() - probe_process->started_ns;
    /* In integers, since the floating-point flags and traps are the program's. */
    return ns && ticks ? (uint64_t)((unsigned __int128)ticks * 1000000000 / ns) : 1000000000;
}

/* The probe keeps no descriptor, since programs close those that they do not know. */
static void ask_agent(enum channel_request request)
{
    int saved = errno;
    int connection = probe_process->connected ? channel_connect(run_folder, NULL) : -1;
    if (connection >= 0) {
        struct channel_answer answer;
        if (channel_send(connection, request, NULL, 0, -1) == 0 && request == CHANNEL_FLUSH &&
            channel_await(connection, &answer, FLUSH_TIMEOUT_MS) == 0 && answer.first_to_hear)
            probe_warn("cannot write the recording in %s: %s", run_folder, strerror(answer.error));
        syscall(SYS_close, connection);
    }
    errno = saved;
}

void probe_wake_agent(void)
{
    ask_agent(CHANNEL_WAKE);
}

void probe_flush(void)
{
    ask_agent(CHANNEL_FLUSH);
}

/* A scheduler may kill the agent as soon as the last rank has gone, so a rank waits for it. */
__attribute__((destructor(200))) static void at_exit(void)
{
    struct live_header *segment = probe_process->segment;
    if (!segment || segment->pid != syscall(SYS_getpid))
        return;
    final_usage_store();
    segment->exited = probe_now();
    if (segment->identity != LIVE_ALONE && !segment->forked)
        probe_flush();
}
