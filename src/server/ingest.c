/* Feeds the keeper, and has it tend the catalog in between. */
#include "server/ingest.h"

#include "base/memory.h"
#include "base/nanoseconds.h"
#include "server/http/front.h"
#include "server/jobs/keeper.h"
#include "server/waiting.h"

#include <stdlib.h>

#define TEND_PERIOD (SECOND / 2)
#define LONGEST_TEND_PERIOD (3 * SECOND)
#define FLUSH_PATIENCE (3 * SECOND)
#define CLICKHOUSE_PAUSE (SECOND / 25)
#define SQLITE_PAUSE (SECOND / 100)

enum {
    MOST_WAITING_BYTES = 128 << 20,
    MOST_WAITING = 30000,
    PAUSE_PER_TENDING = 8,
    FULL_BATCH = 200, /* deliveries that are worth a commit without a pause */
};

typedef VEC(struct request *) request_list;

struct ingest {
    struct server *server;
    struct keeper *keeper;
    pthread_t thread;
    bool running;
    bool cannot_store, cannot_tend; /* the thread's own */

    struct monitor monitor; /* for the rest */
    request_list waiting;
    struct ingest_counts counts;
    uint64_t flushes_asked, flushes_done;
    bool unflushed;
};

static size_t bytes_of(const struct request *request)
{
    return request->body_length + ((const struct delivery *)request->state)->tables.capacity;
}

bool ingest_submit(struct ingest *ingest, struct request *request)
{
    struct ingest_counts *counts = &ingest->counts;
    monitor_enter(&ingest->monitor);
    bool room =
        !counts->waiting || (counts->waiting < MOST_WAITING &&
                             counts->waiting_bytes + bytes_of(request) <= MOST_WAITING_BYTES);
    if (room) {
        VEC_PUSH(&ingest->waiting, request);
        counts->waiting++;
        counts->waiting_bytes += bytes_of(request);
    }
    counts->refused += !room;
    bool is_news = room && (ingest->waiting.count == 1 || ingest->waiting.count == FULL_BATCH);
    monitor_leave(&ingest->monitor);
    if (is_news)
        pthread_cond_broadcast(&ingest->monitor.changed);
    return room;
}

void ingest_flush(struct ingest *ingest)
{
    int64_t until = monitor_clock() + FLUSH_PATIENCE;
    monitor_enter(&ingest->monitor);
    uint64_t mine = ingest->unflushed ? ++ingest->flushes_asked : 0;
    if (mine)
        pthread_cond_broadcast(&ingest->monitor.changed);
    while (ingest->flushes_done < mine && monitor_wait(&ingest->monitor, until))
        continue;
    monitor_leave(&ingest->monitor);
}

struct ingest_counts ingest_counts(struct ingest *ingest)
{
    monitor_enter(&ingest->monitor);
    struct ingest_counts counts = ingest->counts;
    monitor_leave(&ingest->monitor);
    return counts;
}

static void count(struct ingest_counts *counts, const struct request *request)
{
    const struct delivery *delivery = request->state;
    counts->waiting--;
    counts->waiting_bytes -= bytes_of(request);
    counts->refused += delivery->result != DELIVERED;
    if (delivery->result != DELIVERED || delivery->records.count)
        return;
    counts->frames += delivery->stored;
    counts->repeated += delivery->repeated;
    counts->bytes += delivery->length;
}

static void deliver(struct ingest *ingest, const request_list *requests)
{
    VEC(struct delivery *) deliveries = {0};
    VEC_FOR (request, requests)
        VEC_PUSH(&deliveries, (*request)->state);
    keeper_deliver(ingest->keeper, deliveries.items, deliveries.count);

    const struct error *problem = NULL;
    bool wrote = false;
    VEC_FOR (delivery, &deliveries) {
        if ((*delivery)->result == DELIVERY_NOT_STORED)
            problem = &(*delivery)->problem;
        wrote |= (*delivery)->stored > 0;
    }
    if (problem || wrote)
        server_note_outcome(ingest->server, "storing frames", problem, &ingest->cannot_store);
    monitor_enter(&ingest->monitor);
    VEC_FOR (request, requests)
        count(&ingest->counts, *request);
    ingest->counts.commits++;
    ingest->counts.failing = ingest->cannot_store || ingest->cannot_tend;
    monitor_leave(&ingest->monitor);
    VEC_FOR (request, requests)
        request_defer(*request, LANE_LOOP, (*request)->next);
    front_resume(requests->items, requests->count, STATUS_DEFERRED);
    free((void *)deliveries.items);
}

static void tend(struct ingest *ingest)
{
    struct error err;
    int64_t forget_before =
        nanoseconds_on(CLOCK_REALTIME) - setting_ns(ingest->server->settings, "keep-jobs");
    int result = keeper_tend(ingest->keeper, forget_before, &err);
    server_note_outcome(ingest->server, "storing totals", result ? &err : NULL,
                        &ingest->cannot_tend);
    /* A load balancer sends nothing more to a server that fails its health check. */
    if (ingest->cannot_store && keeper_try_store(ingest->keeper, &err) == 0)
        server_note_outcome(ingest->server, "storing frames", NULL, &ingest->cannot_store);
    monitor_enter(&ingest->monitor);
    ingest->counts.failing = ingest->cannot_store || ingest->cannot_tend;
    ingest->unflushed = result != 0;
    ingest->flushes_done = ingest->flushes_asked;
    monitor_leave(&ingest->monitor);
    monitor_announce(&ingest->monitor);
}

/* Takes what is waiting, not before `earliest` unless it is a full batch. Returns whether a flush
 * is wanted. */
static bool await_work(struct ingest *ingest, int64_t earliest, int64_t latest, request_list *taken)
{
    monitor_enter(&ingest->monitor);
    while (!ingest->server->stopping && ingest->flushes_asked == ingest->flushes_done) {
        int64_t until = ingest->waiting.count ? earliest : latest;
        if (monitor_clock() >= until || ingest->waiting.count >= FULL_BATCH)
            break;
        monitor_wait(&ingest->monitor, until);
    }
    request_list emptied = {taken->items, 0, taken->capacity};
    *taken = ingest->waiting;
    ingest->waiting = emptied;
    ingest->unflushed |= taken->count > 0;
    bool flush = ingest->flushes_asked != ingest->flushes_done;
    monitor_leave(&ingest->monitor);
    return flush;
}

/* No frame is stored during a tending, so one that is slow comes less often. */
static int64_t pause_after_tending(int64_t took)
{
    int64_t pause = PAUSE_PER_TENDING * took;
    return pause < TEND_PERIOD           ? TEND_PERIOD
           : pause < LONGEST_TEND_PERIOD ? pause
                                         : LONGEST_TEND_PERIOD;
}

/* From the start of one commit to the next. Each insert gives ClickHouse a part to merge. SQLite
 * only has a sync to share, for which a lone sender would wait in vain. */
static int64_t pause_after_commit(const struct ingest *ingest, size_t deliveries)
{
    if (ingest->server->storage.options.url_count)
        return CLICKHOUSE_PAUSE;
    return deliveries > 1 ? SQLITE_PAUSE : 0;
}

static void *run(void *argument)
{
    struct ingest *ingest = argument;
    int64_t next_commit = 0, next_tending = 0;
    request_list taken = {0};
    while (!ingest->server->stopping) {
        bool flush = await_work(ingest, next_commit, next_tending, &taken);
        if (taken.count) {
            next_commit = monitor_clock() + pause_after_commit(ingest, taken.count);
            deliver(ingest, &taken);
        }
        if (flush || monitor_clock() >= next_tending) {
            int64_t began = monitor_clock();
            tend(ingest);
            next_tending = monitor_clock() + pause_after_tending(monitor_clock() - began);
        }
    }
    free((void *)taken.items);
    return NULL;
}

struct ingest *ingest_create(struct server *server, struct error *err)
{
    struct ingest *ingest = xcalloc(1, sizeof *ingest);
    ingest->server = server;
    ingest->unflushed = true;
    monitor_init(&ingest->monitor);
    ingest->keeper = keeper_create(&server->catalog, &server->storage.options, err);
    ingest->running = ingest->keeper && thread_start(&ingest->thread, run, ingest, err) == 0;
    if (ingest->running)
        return ingest;
    ingest_destroy(ingest);
    return NULL;
}

void ingest_destroy(struct ingest *ingest)
{
    if (!ingest)
        return;
    monitor_announce(&ingest->monitor);
    if (ingest->running)
        pthread_join(ingest->thread, NULL);
    keeper_destroy(ingest->keeper);
    monitor_clear(&ingest->monitor);
    free((void *)ingest->waiting.items);
    free(ingest);
}
