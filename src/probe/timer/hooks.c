/* Keeps the sampling timer out of the program's way. Without the timer, these only forward. */
#include "probe/timer/timer.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

enum hook {
    HOOK_PTHREAD_CREATE,
    HOOK_SIGACTION,
    HOOK_SIGNAL,
    HOOK_SYSV_SIGNAL,
    HOOK_SIGPROCMASK,
    HOOK_PTHREAD_SIGMASK,
    HOOK_COUNT,
};

typedef int create_fn(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
typedef int action_fn(int, const struct sigaction *, struct sigaction *);
typedef sighandler_t signal_fn(int, sighandler_t);
typedef int mask_fn(int, const sigset_t *, sigset_t *);

static void *next_of(enum hook hook)
{
    static const char *const names[HOOK_COUNT] = {
        "pthread_create", "sigaction", "signal", "__sysv_signal", "sigprocmask", "pthread_sigmask"};
    static void *known[HOOK_COUNT];
    void *next = __atomic_load_n(&known[hook], __ATOMIC_RELAXED);
    if (UNLIKELY(!next))
        __atomic_store_n(&known[hook], next = dlsym(RTLD_NEXT, names[hook]), __ATOMIC_RELAXED);
    return next;
}

/* Now, because a signal handler may be the first to call one. */
__attribute__((constructor(150))) static void find_all(void)
{
    for (enum hook hook = 0; hook < HOOK_COUNT; hook++)
        next_of(hook);
}

struct thread_start {
    void *(*routine)(void *);
    void *argument;
};

static void *start_sampled(void *data)
{
    struct thread_start start = *(struct thread_start *)data;
    free(data);
    timer_thread_start();
    return start.routine(start.argument);
}

PROBE_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                                void *(*routine)(void *), void *argument)
{
    create_fn *next = (create_fn *)next_of(HOOK_PTHREAD_CREATE);
    struct thread_start *start = timer_running ? malloc(sizeof *start) : NULL;
    if (!start)
        return next(thread, attributes, routine, argument);
    *start = (struct thread_start){routine, argument};
    int outcome = next(thread, attributes, start_sampled, start);
    if (outcome != 0)
        free(start);
    return outcome;
}

/* Launchers and shells reset every signal, which is no reason to stop. */
static bool stays_hidden(int number, sighandler_t handler)
{
    if (number != TIMER_SIGNAL || !timer_running)
        return false;
    if (handler != SIG_DFL)
        timer_give_up();
    return handler == SIG_DFL;
}

PROBE_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *before)
{
    if (!stays_hidden(number, action ? action->sa_handler : SIG_DFL))
        return ((action_fn *)next_of(HOOK_SIGACTION))(number, action, before);
    if (before)
        *before = *timer_hidden_action();
    return 0;
}

PROBE_EXPORT sighandler_t signal(int number, sighandler_t handler)
{
    return stays_hidden(number, handler) ? SIG_DFL
                                         : ((signal_fn *)next_of(HOOK_SIGNAL))(number, handler);
}

/* What `signal` becomes under a strict -std option. */
PROBE_EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return stays_hidden(number, handler)
               ? SIG_DFL
               : ((signal_fn *)next_of(HOOK_SYSV_SIGNAL))(number, handler);
}

/* A signal left pending while it is blocked would end a later sigwait, ppoll or sigsuspend. */
static int change_mask(enum hook hook, int how, const sigset_t *set, sigset_t *before)
{
    mask_fn *next = (mask_fn *)next_of(hook);
    if (!timer_running || !set)
        return next(how, set, before);
    bool listed = sigismember(set, TIMER_SIGNAL) == 1;
    if (listed && (how == SIG_BLOCK || how == SIG_SETMASK))
        timer_thread_pause(true);
    int outcome = next(how, set, before);
    if (outcome == 0 && (listed ? how == SIG_UNBLOCK : how == SIG_SETMASK))
        timer_thread_pause(false);
    return outcome;
}

PROBE_EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *before)
{
    return change_mask(HOOK_SIGPROCMASK, how, set, before);
}

PROBE_EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *before)
{
    return change_mask(HOOK_PTHREAD_SIGMASK, how, set, before);
}
