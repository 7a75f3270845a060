/* A queue and a few threads for each lane. */
#include "server/http/lanes.h"

#include "base/memory.h"
#include "server/http/front.h"
#include "server/ingest.h"
#include "server/waiting.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    int threads;
    size_t most, most_each; /* waiting */
    bool storeless;
} shapes[LANES] = {
    [LANE_STORE] = {4, 1024, 128},           [LANE_REPORT] = {2, 128, 32},
    [LANE_PASSWORD] = {1, 64, 16},           [LANE_MUNGE] = {2, 30000, 30000, true},
    [LANE_UNPACK] = {2, 30000, 30000, true}, [LANE_TOKEN] = {1, 256, 256},
};

struct queue {
    struct monitor monitor;
    struct request *first, *last;
    size_t count;
};

struct worker {
    struct server *server;
    struct queue *queue;
    struct store *store;
    pthread_t thread;
};

struct lanes {
    struct server *server;
    struct queue queues[LANES];
    VEC(struct worker *) workers;
};

static size_t waiting_from(const struct queue *queue, const struct request *request)
{
    size_t count = 0;
    for (const struct request *other = queue->first; other; other = other->queued)
        count += strcmp(other->caller.user, request->caller.user) == 0 &&
                 (request->caller.role != ROLE_NONE || strcmp(other->peer, request->peer) == 0);
    return count;
}

static bool enqueue(struct lanes *lanes, struct request *request)
{
    struct queue *queue = &lanes->queues[request->lane];
    size_t most = shapes[request->lane].most, most_each = shapes[request->lane].most_each;
    monitor_enter(&queue->monitor);
    bool room =
        request->began || (queue->count < most &&
                           (queue->count < most_each || waiting_from(queue, request) < most_each));
    if (room) {
        request->queued = NULL;
        *(queue->first ? &queue->last->queued : &queue->first) = request;
        queue->last = request;
        queue->count++;
    }
    monitor_leave(&queue->monitor);
    pthread_cond_signal(&queue->monitor.changed);
    return room;
}

int lanes_submit(struct lanes *lanes, struct request *request)
{
    bool taken = request->lane == LANE_KEEPER ? ingest_submit(lanes->server->ingest, request)
                                              : enqueue(lanes, request);
    return taken ? STATUS_DEFERRED
                 : request_refuse(request, STATUS_TOO_MANY, "the server is busy: try again");
}

static struct request *take(struct worker *worker)
{
    struct queue *queue = worker->queue;
    monitor_enter(&queue->monitor);
    while (!queue->first && !worker->server->stopping)
        monitor_wait(&queue->monitor, INT64_MAX);
    struct request *request = worker->server->stopping ? NULL : queue->first;
    if (request) {
        queue->first = request->queued;
        queue->count--;
    }
    monitor_leave(&queue->monitor);
    return request;
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    /* Making one asks the processor for its features, which is slow in a virtual machine. */
    struct frame_decoder *decoder = frame_decoder_create();
    for (struct request *request; (request = take(worker));) {
        request->store = worker->store;
        request->decoder = decoder;
        int status = request->next(request);
        request->store = NULL;
        request->decoder = NULL;
        bool is_for_keeper = status == STATUS_DEFERRED && request->lane == LANE_KEEPER;
        if (is_for_keeper)
            status = lanes_submit(worker->server->lanes, request);
        if (!is_for_keeper || status != STATUS_DEFERRED)
            front_resume(&request, 1, status);
    }
    frame_decoder_destroy(decoder);
    return NULL;
}

static int add_worker(struct lanes *lanes, enum lane lane, struct error *err)
{
    struct worker *worker = xcalloc(1, sizeof *worker);
    *worker = (struct worker){lanes->server, &lanes->queues[lane]};
    if ((shapes[lane].storeless ||
         (worker->store = store_open(&lanes->server->storage.options, err))) &&
        thread_start(&worker->thread, work, worker, err) == 0) {
        VEC_PUSH(&lanes->workers, worker);
        return 0;
    }
    store_close(worker->store);
    free(worker);
    return -1;
}

struct lanes *lanes_create(struct server *server, struct error *err)
{
    struct lanes *lanes = xcalloc(1, sizeof *lanes);
    lanes->server = server;
    for (int lane = 0; lane < LANES; lane++)
        monitor_init(&lanes->queues[lane].monitor);
    for (int lane = 0; lane < LANES; lane++) {
        for (int i = 0; i < shapes[lane].threads; i++) {
            if (add_worker(lanes, lane, err) == 0)
                continue;
            server->stopping = true;
            lanes_destroy(lanes);
            return NULL;
        }
    }
    return lanes;
}

void lanes_destroy(struct lanes *lanes)
{
    if (!lanes)
        return;
    for (int lane = 0; lane < LANES; lane++)
        monitor_announce(&lanes->queues[lane].monitor);
    VEC_FOR (worker, &lanes->workers) {
        pthread_join((*worker)->thread, NULL);
        store_close((*worker)->store);
        free(*worker);
    }
    for (int lane = 0; lane < LANES; lane++)
        monitor_clear(&lanes->queues[lane].monitor);
    free((void *)lanes->workers.items);
    free(lanes);
}
