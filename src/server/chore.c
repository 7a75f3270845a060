/* Runs each chore in a thread. */
#include "server/chore.h"

#include "base/memory.h"
#include "server/waiting.h"

#include <stdlib.h>

struct runner {
    struct server *server;
    const struct chore *chore;
    void *state;
    struct store *store;
    pthread_t thread;
    bool running;
};

struct chores {
    struct monitor monitor;
    VEC(struct runner) runners;
};

void *chore_state(const struct server *server, const struct chore *chore)
{
    VEC_FOR (runner, &server->chores->runners)
        if (runner->chore == chore)
            return runner->state;
    return NULL;
}

static bool pause_for(struct server *server, int64_t ns)
{
    struct monitor *monitor = &server->chores->monitor;
    int64_t until = monitor_clock() + ns;
    monitor_enter(monitor);
    while (!server->stopping && monitor_wait(monitor, until))
        continue;
    monitor_leave(monitor);
    return !server->stopping;
}

static void *run(void *argument)
{
    struct runner *runner = argument;
    const struct chore *chore = runner->chore;
    bool failing = false;
    while (pause_for(runner->server, chore->period)) {
        struct error err = {""};
        int result = chore->tend(runner->server, runner->state, runner->store, &err);
        server_note_outcome(runner->server, chore->title, result ? &err : NULL, &failing);
    }
    return NULL;
}

int chores_start(struct server *server, struct error *err)
{
    struct chores *chores = server->chores = xcalloc(1, sizeof *chores);
    monitor_init(&chores->monitor);
    for (const struct chore *const *chore = server_chores; *chore; chore++) {
        struct runner runner = {server, *chore, .store = store_open(&server->storage.options, err)};
        if (runner.store && (*chore)->create)
            runner.state = (*chore)->create(server, runner.store, err);
        VEC_PUSH(&chores->runners, runner);
        if (!runner.store || ((*chore)->create && !runner.state))
            return -1;
    }
    VEC_FOR (runner, &chores->runners) {
        if (runner->chore->tend && thread_start(&runner->thread, run, runner, err) != 0)
            return -1;
        runner->running = runner->chore->tend != NULL;
    }
    return 0;
}

void chores_stop(struct server *server)
{
    struct chores *chores = server->chores;
    if (!chores)
        return;
    monitor_announce(&chores->monitor);
    VEC_FOR (runner, &chores->runners)
        if (runner->running)
            pthread_join(runner->thread, NULL);
    VEC_FOR (runner, &chores->runners) {
        if (runner->state && runner->chore->destroy)
            runner->chore->destroy(runner->state);
        store_close(runner->store);
    }
    monitor_clear(&chores->monitor);
    free(chores->runners.items);
    free(chores);
}
