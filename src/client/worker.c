/* A thread that makes requests, and can be waited for within a limit. */
#include "client/worker.h"

#include "base/nanoseconds.h"
#include "base/side_thread.h"
#include "record/ticks.h"

#define CANCEL_NS (3 * SECOND / 2)

void worker_init(struct worker *worker, struct client *client)
{
    *worker = (struct worker){.client = client};
    pthread_mutex_init(&worker->lock, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&worker->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

void worker_clear(struct worker *worker)
{
    client_destroy(worker->client);
    pthread_cond_destroy(&worker->changed);
    pthread_mutex_destroy(&worker->lock);
}

static void *run(void *state)
{
    struct worker *worker = state;
    worker->task(worker->argument);
    worker_lock(worker);
    worker->done = true;
    worker_wake(worker);
    worker_unlock(worker);
    return NULL;
}

bool worker_start(struct worker *worker, void (*task)(void *), void *argument)
{
    worker->task = task;
    worker->argument = argument;
    return side_thread_start(&worker->thread, run, worker);
}

static bool await_done(struct worker *worker, int64_t ns)
{
    int64_t until = worker_now() + ns;
    while (!worker->done && worker_now() < until)
        worker_wait(worker, until);
    return worker->done;
}

bool worker_await(struct worker *worker, int64_t patience)
{
    worker_lock(worker);
    bool done = await_done(worker, patience);
    worker_unlock(worker);
    return done;
}

bool worker_join(struct worker *worker, int64_t patience)
{
    worker_lock(worker);
    if (!await_done(worker, patience)) {
        worker->stopped = true;
        client_cancel(worker->client);
        worker_wake(worker);
    }
    bool done = await_done(worker, CANCEL_NS);
    worker_unlock(worker);
    if (done)
        pthread_join(worker->thread, NULL);
    else
        pthread_detach(worker->thread);
    return done;
}

void worker_lock(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
}

void worker_unlock(struct worker *worker)
{
    pthread_mutex_unlock(&worker->lock);
}

bool worker_is_stopped(struct worker *worker)
{
    worker_lock(worker);
    bool stopped = worker->stopped;
    worker_unlock(worker);
    return stopped;
}

void worker_wake(struct worker *worker)
{
    pthread_cond_broadcast(&worker->changed);
}

void worker_wait(struct worker *worker, int64_t until)
{
    struct timespec time = {until / SECOND, until % SECOND};
    if (until == INT64_MAX)
        pthread_cond_wait(&worker->changed, &worker->lock);
    else
        pthread_cond_timedwait(&worker->changed, &worker->lock, &time);
}

int64_t worker_now(void)
{
    return (int64_t)ticks_monotonic();
}
