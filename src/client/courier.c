/* The courier's queue and its thread. */
#include "client/courier.h"

#include "base/memory.h"
#include "client/worker.h"

#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct waiting {
    struct waiting *next;
    struct parcel parcel;
    bool sealed; /* nothing may be added: the thread is using it, or frames after it were dropped */
};

struct courier {
    struct worker worker;
    struct shelf *shelf;
    size_t most_bytes;
    int news;
    bool started;

    /* Under the worker's lock. The thread alone removes from the queue. */
    struct waiting *first, *last;
    size_t bytes;
    bool closing;
    struct courier_status status;

    /* The thread's own. */
    parcel_list taken; /* from the shelf */
    size_t taken_done;
    struct receipt receipt;
    bool complete;
};

static size_t cost(const struct parcel *parcel)
{
    return parcel->frames.length + strlen(parcel->label) + sizeof(struct waiting);
}

static void announce(const struct courier *courier)
{
    if (courier->news >= 0)
        eventfd_write(courier->news, 1);
}

static void set_problem(struct courier *courier, struct error *problem, const char *text)
{
    worker_lock(&courier->worker);
    if (!*problem->text != !*text)
        announce(courier);
    error_set(problem, "%s", text);
    worker_unlock(&courier->worker);
}

/* The first parcel in memory, which stays as it is until remove_first. */
static const struct parcel *first_parcel(struct courier *courier)
{
    worker_lock(&courier->worker);
    struct waiting *first = courier->first;
    if (first)
        first->sealed = true;
    worker_unlock(&courier->worker);
    return first ? &first->parcel : NULL;
}

static void remove_first(struct courier *courier)
{
    worker_lock(&courier->worker);
    struct waiting *first = courier->first;
    courier->first = first->next;
    if (!first->next)
        courier->last = NULL;
    courier->bytes -= cost(&first->parcel);
    worker_unlock(&courier->worker);
    parcel_clear(&first->parcel);
    free(first);
}

static void shelve(struct courier *courier)
{
    struct error err = {""};
    for (const struct parcel *parcel; courier->shelf && (parcel = first_parcel(courier));) {
        bool is_shelved = courier->shelf->put(courier->shelf, parcel, &err);
        set_problem(courier, &courier->status.shelf_problem, err.text);
        if (!is_shelved)
            break;
        remove_first(courier);
    }
}

/* The oldest parcel, or NULL. It is in memory if `taken` is empty. */
static const struct parcel *oldest(struct courier *courier)
{
    if (courier->taken_done < courier->taken.count)
        return &courier->taken.items[courier->taken_done];
    parcel_list_clear(&courier->taken);
    courier->taken_done = 0;
    const struct parcel *first = first_parcel(courier);
    if (courier->shelf)
        courier->shelf->take(courier->shelf, first, &courier->taken);
    return courier->taken.count ? courier->taken.items : first;
}

/* Returns whether the parcel is done with. */
static bool deliver(struct courier *courier, const struct parcel *parcel)
{
    struct error err = {""};
    enum client_result result =
        parcel_deliver(parcel, courier->worker.client, &courier->receipt, &err);
    bool is_kept = result == CLIENT_LATER || result == CLIENT_DENIED;
    set_problem(courier, &courier->status.problem, is_kept ? err.text : "");
    if (is_kept)
        return false;

    worker_lock(&courier->worker);
    if (courier->status.interval != courier->receipt.interval || result != CLIENT_DONE)
        announce(courier);
    courier->status.interval = courier->receipt.interval;
    if (result != CLIENT_DONE) {
        courier->status.rejected++;
        courier->status.rejection = err;
    }
    worker_unlock(&courier->worker);
    if (courier->shelf && courier->shelf->settled)
        courier->shelf->settled(courier->shelf, parcel, result == CLIENT_DONE);
    if (courier->taken.count)
        courier->taken_done++;
    else
        remove_first(courier);
    return true;
}

/* Returns false when there will be no more. */
static bool await_frames(struct courier *courier)
{
    worker_lock(&courier->worker);
    while (!courier->first && !courier->closing)
        worker_wait(&courier->worker, INT64_MAX);
    bool more = courier->first != NULL;
    worker_unlock(&courier->worker);
    return more;
}

/* Shelves what comes meanwhile. The start of closing cuts the rest short. */
static void rest(struct courier *courier, unsigned failures)
{
    struct worker *worker = &courier->worker;
    worker_lock(worker);
    bool was_closing = courier->closing;
    int64_t until = worker_now() + client_pause(was_closing ? 1 : failures);
    while (worker_now() < until && courier->closing == was_closing && !worker->stopped) {
        worker_unlock(worker);
        shelve(courier);
        worker_lock(worker);
        if (courier->closing == was_closing && !worker->stopped)
            worker_wait(worker, until);
    }
    worker_unlock(worker);
}

static void work(void *state)
{
    struct courier *courier = state;
    unsigned failures = 0;
    while (!courier->complete && !worker_is_stopped(&courier->worker)) {
        const struct parcel *parcel = oldest(courier);
        if (!parcel)
            courier->complete = !await_frames(courier);
        else if (deliver(courier, parcel))
            failures = 0;
        else
            rest(courier, ++failures);
    }
    shelve(courier);
}

struct courier *courier_create(struct client *client, struct shelf *shelf, size_t memory_bytes)
{
    struct courier *courier = xcalloc(1, sizeof *courier);
    worker_init(&courier->worker, client);
    courier->shelf = shelf;
    courier->most_bytes = memory_bytes;
    courier->news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return courier;
}

static void enqueue(struct courier *courier, const struct parcel *parcel)
{
    struct waiting *open = NULL;
    for (struct waiting *waiting = courier->first; waiting; waiting = waiting->next)
        if (strcmp(waiting->parcel.label, parcel->label) == 0)
            open = waiting;
    if (!open || open->sealed ||
        open->parcel.frames.length + parcel->frames.length > PARCEL_BYTES) {
        open = xcalloc(1, sizeof *open);
        open->parcel.label = xstrdup(parcel->label);
        *(courier->last ? &courier->last->next : &courier->first) = open;
        courier->last = open;
        courier->bytes += cost(&open->parcel);
    }
    buffer_append(&open->parcel.frames, parcel->frames.data, parcel->frames.length);
    courier->bytes += parcel->frames.length;
}

void courier_send(struct courier *courier, const char *label, const void *frames, size_t length)
{
    if (!length)
        return;
    const struct parcel parcel = {(char *)label, {(char *)frames, length, length}};
    worker_lock(&courier->worker);
    if (courier->bytes < courier->most_bytes) {
        enqueue(courier, &parcel);
    } else {
        courier->last->sealed = true;
        if (courier->shelf && courier->shelf->dropped)
            courier->shelf->dropped(courier->shelf, &parcel);
        courier->status.dropped++;
        announce(courier);
    }
    worker_wake(&courier->worker);
    worker_unlock(&courier->worker);
    if (!courier->started)
        courier->started = worker_start(&courier->worker, work, courier);
}

int courier_news(const struct courier *courier)
{
    return courier->news;
}

struct courier_status courier_status(struct courier *courier)
{
    worker_lock(&courier->worker);
    struct courier_status status = courier->status;
    status.congested = courier->bytes > courier->most_bytes / 2;
    worker_unlock(&courier->worker);
    return status;
}

enum courier_end courier_finish(struct courier *courier, int64_t patience)
{
    worker_lock(&courier->worker);
    courier->closing = true;
    worker_wake(&courier->worker);
    worker_unlock(&courier->worker);
    if (courier->started && !worker_join(&courier->worker, patience))
        return COURIER_STUCK;

    enum courier_end end = courier->first                           ? COURIER_LOST
                           : courier->complete || !courier->started ? COURIER_DELIVERED
                                                                    : COURIER_SHELVED;
    while (courier->first)
        remove_first(courier);
    if (courier->shelf)
        courier->shelf->destroy(courier->shelf, end == COURIER_DELIVERED);
    if (courier->news >= 0)
        close(courier->news);
    parcel_list_clear(&courier->taken);
    worker_clear(&courier->worker);
    free(courier);
    return end;
}
