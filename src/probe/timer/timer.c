/* Sampling with a CPU-time timer in each thread. */
#include "probe/timer/timer.h"

#include "probe/core/pool.h"
#include "probe/core/segment.h"
#include "record/live_samples.h"
#include "record/rows_samples.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    DEFAULT_RATE = 113,
    HIGHEST_RATE = 10000,
    NS_A_SECOND = 1000000000,
    FREE = -1,
    TAKEN = -2,
};

/* Listed, so that any thread can stop them all. An ended thread's is used again. */
struct thread_timer {
    struct thread_timer *next;
    int id; /* the kernel's, FREE or TAKEN */
    uint32_t thread;
    bool paused;
    struct timespec left; /* of the period, when it was paused */
};

bool timer_running;

static struct live_timer_samples *ring;
static struct timespec period;
static struct sigaction hidden_action;
static struct thread_timer *timers;
static pthread_key_t exit_key;
static _Thread_local struct thread_timer *own;

static uint64_t interrupted_at(const ucontext_t *context)
{
#if defined(__x86_64__)
    return (uint64_t)context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    return context->uc_mcontext.pc;
#else
    (void)context;
    return 0;
#endif
}

static enum sample_kind current_kind(const struct live_header *segment)
{
    if (!probe_self || !probe_self->mpi_frame)
        return SAMPLE_USER;
    return !segment->init_ended || segment->finalize_began ? SAMPLE_STARTUP : SAMPLE_MPI;
}

static void take_sample(int number, siginfo_t *info, void *context)
{
    (void)number;
    const struct live_header *segment = probe_process->segment;
    if (info->si_code != SI_TIMER || !own || !ring || !segment)
        return;
    uint64_t at = __atomic_load_n(&ring->claimed, __ATOMIC_RELAXED);
    do {
        if (at - __atomic_load_n(&ring->read, __ATOMIC_ACQUIRE) >= LIVE_TIMER_SLOTS) {
            static bool said;
            segment_gap(&said, "some samples", "the agent fell behind: lower --sample-rate");
            return;
        }
    } while (!__atomic_compare_exchange_n(&ring->claimed, &at, at + 1, true, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED));
    struct live_timer_sample *sample = &ring->slots[at % LIVE_TIMER_SLOTS];
    sample->address = interrupted_at(context);
    sample->thread = own->thread;
    sample->region = segment->region;
    sample->periods = 1 + (uint32_t)info->si_overrun;
    sample->kind = current_kind(segment);
    __atomic_store_n(&sample->stamp, at + 1, __ATOMIC_RELEASE);
}

static struct thread_timer *take_entry(void)
{
    struct thread_timer *timer = __atomic_load_n(&timers, __ATOMIC_ACQUIRE);
    for (; timer; timer = timer->next) {
        int expected = FREE;
        if (__atomic_compare_exchange_n(&timer->id, &expected, TAKEN, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED))
            return timer;
    }
    timer = pool_take(sizeof *timer);
    if (!timer)
        return NULL;
    timer->id = TAKEN;
    timer->next = __atomic_load_n(&timers, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&timers, &timer->next, timer, true, __ATOMIC_SEQ_CST,
                                        __ATOMIC_RELAXED))
        continue;
    return timer;
}

static void delete_timer(struct thread_timer *timer)
{
    int id = __atomic_exchange_n(&timer->id, FREE, __ATOMIC_SEQ_CST);
    if (id >= 0)
        syscall(SYS_timer_delete, id);
}

static void thread_ends(void *timer)
{
    own = NULL;
    delete_timer(timer);
}

void timer_thread_pause(bool paused)
{
    struct thread_timer *timer = own;
    if (!timer || timer->paused == paused || timer->id < 0)
        return;
    int saved = errno;
    timer->paused = paused;
    struct itimerspec wanted = {0};
    struct itimerspec before = {0};
    if (!paused)
        wanted = (struct itimerspec){period, timer->left.tv_nsec ? timer->left : period};
    syscall(SYS_timer_settime, timer->id, 0, &wanted, &before);
    timer->left = before.it_value;
    errno = saved;
}

static bool signal_is_blocked(void)
{
    sigset_t blocked;
    return pthread_sigmask(SIG_BLOCK, NULL, &blocked) != 0 || sigismember(&blocked, TIMER_SIGNAL);
}

void timer_thread_start(void)
{
    struct thread_timer *timer = timer_running && ring ? take_entry() : NULL;
    if (!timer)
        return;
    int saved = errno;
    timer->thread = (uint32_t)syscall(SYS_gettid);
    timer->paused = true;
    timer->left = period;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TIMER_SIGNAL};
    event._sigev_un._tid = (pid_t)timer->thread;
    int id = FREE;
    syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &id);
    __atomic_store_n(&timer->id, id, __ATOMIC_SEQ_CST);
    if (!__atomic_load_n(&timer_running, __ATOMIC_SEQ_CST)) {
        delete_timer(timer);
    } else if (id >= 0) {
        own = timer;
        pthread_setspecific(exit_key, timer);
        timer_thread_pause(signal_is_blocked());
    }
    errno = saved;
}

void timer_give_up(void)
{
    if (!__atomic_exchange_n(&timer_running, false, __ATOMIC_SEQ_CST))
        return;
    int saved = errno;
    for (struct thread_timer *timer = __atomic_load_n(&timers, __ATOMIC_SEQ_CST); timer;
         timer = timer->next)
        delete_timer(timer);
    sigaction(TIMER_SIGNAL, &(struct sigaction){.sa_handler = SIG_IGN},
              NULL); /* drops any pending */
    sigaction(TIMER_SIGNAL, &hidden_action, NULL);
    static bool said;
    if (probe_process->segment)
        segment_gap(&said, "later samples", "the program took over SIGURG, so the timer stopped");
    errno = saved;
}

const struct sigaction *timer_hidden_action(void)
{
    return &hidden_action;
}

/* Also in a fork's child, which inherits the handler but no timer. */
static void start_in_process(void)
{
    own = timers = NULL;
    pthread_setspecific(exit_key, NULL);
    ring = timer_running && probe_recording() ? segment_add(sizeof *ring) : NULL;
    if (!ring)
        return;
    ring->period_ns = (uint64_t)(period.tv_sec * NS_A_SECOND + period.tv_nsec);
    segment_publish(&ring->record, LIVE_TIMER_SAMPLES);
    timer_thread_start();
}

static bool is_wanted(void)
{
    const char *choice = getenv("SONDE_SAMPLER");
    if (choice && strcmp(choice, "auto") != 0)
        return strcmp(choice, "timer") == 0;
    const char *kernel = getenv(TIMER_KERNEL_VARIABLE);
    struct utsname system;
    return kernel && uname(&system) == 0 && strcmp(kernel, system.release) == 0;
}

static void start(void)
{
    const char *text = getenv("SONDE_SAMPLE_RATE");
    long rate = text ? strtol(text, NULL, 10) : 0;
    long ns = NS_A_SECOND / (rate >= 1 && rate <= HIGHEST_RATE ? rate : DEFAULT_RATE);
    period = (struct timespec){ns / NS_A_SECOND, ns % NS_A_SECOND};

    if (sigaction(TIMER_SIGNAL, NULL, &hidden_action) != 0 || hidden_action.sa_handler != SIG_DFL) {
        static bool said;
        segment_gap(&said, "functions",
                    "the program handles or ignores SIGURG, the timer's signal");
        return;
    }
    struct sigaction action = {.sa_sigaction = take_sample,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    if (pthread_key_create(&exit_key, thread_ends) != 0 ||
        sigaction(TIMER_SIGNAL, &action, NULL) != 0)
        return;
    timer_running = true;
    pthread_atfork(NULL, NULL, start_in_process);
    start_in_process();
}

__attribute__((constructor(210))) static void start_if_wanted(void)
{
    int saved = errno;
    probe_start();
    if (is_wanted() && probe_recording() && probe_process->connected)
        start();
    errno = saved;
}
