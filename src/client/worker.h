/* A thread that makes requests, and can be waited for within a limit whatever the network does. */
#ifndef SONDE_CLIENT_WORKER_H
#define SONDE_CLIENT_WORKER_H

#include "client/client.h"

#include <pthread.h>

struct worker {
    struct client *client;
    bool stopped; /* the time is up; under the lock */

    /* The rest is private. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread;
    void (*task)(void *);
    void *argument;
    bool done;
};

/* Takes the client. */
void worker_init(struct worker *worker, struct client *client);
void worker_clear(struct worker *worker);

/* The thread takes no signals. False if it could not be started. */
bool worker_start(struct worker *worker, void (*task)(void *), void *argument);

/* Whether the task ends within `patience` ns. */
bool worker_await(struct worker *worker, int64_t patience);

/* Waits `patience` ns, then stops the worker, cancels its request and waits 1.5 s more. False means
 * that it is stuck, as in a name lookup, and that everything it uses must be left alone. */
bool worker_join(struct worker *worker, int64_t patience);

void worker_lock(struct worker *worker);
void worker_unlock(struct worker *worker);
bool worker_is_stopped(struct worker *worker);

/* With the lock held: wakes the other side, or waits to be woken until a time of worker_now. */
void worker_wake(struct worker *worker);
void worker_wait(struct worker *worker, int64_t until);
int64_t worker_now(void);

#endif
