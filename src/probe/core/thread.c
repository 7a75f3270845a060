/* Giving each thread its state, and taking it back when the thread ends. */
#include "probe/core/pool.h"
#include "probe/core/probe.h"

#include <pthread.h>

_Thread_local struct probe_thread *probe_self;

static _Thread_local volatile bool attaching;
static pthread_key_t exit_key;
static bool have_exit_key;

static void release(void *state)
{
    struct probe_thread *thread = state;
    probe_self = NULL;
    thread->mpi_frame = NULL;
    __atomic_store_n(&thread->in_use, 0, __ATOMIC_RELEASE);
}

/* Setting one of glibc's first 32 keys allocates nothing. With a later key, states are not reused.
 */
void probe_threads_start(void)
{
    have_exit_key = pthread_key_create(&exit_key, release) == 0 && exit_key < 32;
}

static struct probe_thread *take_over(struct probe_process *process)
{
    struct probe_thread *thread = __atomic_load_n(&process->threads, __ATOMIC_ACQUIRE);
    while (thread && __atomic_exchange_n(&thread->in_use, 1, __ATOMIC_ACQUIRE))
        thread = thread->next;
    return thread;
}

static struct probe_thread *create(struct probe_process *process)
{
    struct probe_thread *thread = pool_take(sizeof *thread);
    if (!thread)
        return NULL;
    thread->segment = process->segment;
    thread->in_use = 1;
    thread->slot = (uint16_t)__atomic_fetch_add(&process->thread_count, 1, __ATOMIC_RELAXED);
    thread->next = __atomic_load_n(&process->threads, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&process->threads, &thread->next, thread, true,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
    return thread;
}

struct probe_thread *probe_thread_attach(void)
{
    if (attaching) /* from a signal handler */
        return NULL;
    attaching = true;
    struct probe_thread *thread = NULL;
    if (probe_recording()) {
        thread = take_over(probe_process);
        if (!thread)
            thread = create(probe_process);
        if (thread && have_exit_key)
            pthread_setspecific(exit_key, thread);
    }
    probe_self = thread;
    attaching = false;
    return thread;
}
