/* Sends frames to a server: a run's, if it was started with --server, or those of the service. */
#include "agent/sink.h"
#include "base/memory.h"
#include "client/courier.h"
#include "client/label.h"
#include "record/run_folder.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/eventfd.h>

struct server {
    struct recording *recording;
    struct watch news;  /* of a run's courier */
    bool folder_intact; /* atomic */
};

static void on_news(void *state)
{
    struct server *server = state;
    eventfd_read(server->news.fd, &(eventfd_t){0});
    recording_impose_interval(server->recording,
                              courier_status(server->recording->courier).interval);
}

static void *create(struct recording *recording)
{
    const char *label = getenv(LABEL_VARIABLE);
    struct client *client =
        recording->folder && label ? client_create(recording->settings, NULL) : NULL;
    if (recording->folder && !client)
        return NULL;
    struct server *server = xcalloc(1, sizeof *server);
    *server = (struct server){recording, {-1, on_news, server}, true};
    if (!client)
        return server;

    char *path = run_folder_path(recording->folder, recording->host);
    struct shelf *shelf = shelf_of_run(path, recording->stream, label, &server->folder_intact);
    free(path);
    recording->label = label;
    recording->courier = courier_create(client, shelf, COURIER_MEMORY_BYTES);
    server->news.fd = fcntl(courier_news(recording->courier), F_DUPFD_CLOEXEC, 0);
    loop_watch(recording->loop, &server->news);
    return server;
}

/* The folder's sink comes first by name, so it has had these frames. */
static void write_frames(void *state, const void *frames, size_t length)
{
    struct server *server = state;
    struct recording *recording = server->recording;
    if (recording_error(recording))
        __atomic_store_n(&server->folder_intact, false, __ATOMIC_RELAXED);
    courier_send(recording->courier, recording->label, frames, length);
}

/* A server's trouble is no error here: `sonde run` learns of it from the marks in the folder. */
static struct sink_status report_status(const void *state)
{
    const struct server *server = state;
    return (struct sink_status){.congested = courier_status(server->recording->courier).congested};
}

static void destroy(void *state)
{
    struct server *server = state;
    struct recording *recording = server->recording;
    loop_close(recording->loop, &server->news);
    int64_t patience = (int64_t)(settings_number(recording->settings, "server-wait") * 1e9);
    /* The service finishes its own courier. One that is stuck may still read `folder_intact`. */
    if (!recording->folder || courier_finish(recording->courier, patience) != COURIER_STUCK)
        free(server);
}

const struct sink sink_server = {
    .create = create,
    .write = write_frames,
    .status = report_status,
    .destroy = destroy,
};
