/* Starts the server's parts in order, and stops them. */
#include "server/server.h"

#include "base/memory.h"
#include "base/nanoseconds.h"
#include "base/text.h"
#include "server/access/credentials.h"
#include "server/alerts/alerts.h"
#include "server/chore.h"
#include "server/http/front.h"
#include "server/http/lanes.h"
#include "server/http/listen.h"
#include "server/ingest.h"

#include <errno.h>
#include <event2/event.h>
#include <event2/thread.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

void server_say(const struct server *server, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = text_vformat(format, args);
    va_end(args);
    server->say(text);
    free(text);
}

void server_note_outcome(const struct server *server, const char *what, const struct error *problem,
                         bool *failing)
{
    if (problem && !*failing)
        server_say(server, "%s failed: %s", what, problem->text);
    else if (!problem && *failing)
        server_say(server, "%s works again", what);
    *failing = problem != NULL;
}

/* A server on SQLite takes itself for the only one that writes jobs. */
static int lock_folder(struct server *server, struct error *err)
{
    const char *folder = server->storage.folder;
    if (server->storage.options.url_count)
        return 0;
    if ((server->lock_file = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return error_system(err, errno, "cannot open the folder %s", folder);
    if (flock(server->lock_file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return error_set(err, "another server is using %s: stop it, or give another --data",
                         folder);
    return 0;
}

static int load(struct server *server, struct error *err)
{
    struct store *store = storage_prepare(&server->storage, err);
    int64_t interval = 0;
    bool loaded = store && access_refresh(server->access, store, err) == 0 &&
                  stored_number(store, NUMBER_INTERVAL, &interval, err) == 0;
    server->interval = interval;
    store_close(store);
    return loaded ? 0 : -1;
}

/* libevent turns a socket's events on and off several times for each request. With a change list,
 * only the outcome goes to the kernel. That needs sockets that are never duplicated. */
static struct event_base *create_loop(void)
{
    struct event_config *config = evthread_use_pthreads() == 0 ? event_config_new() : NULL;
    if (!config)
        return NULL;
    event_config_set_flag(config, EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST);
    struct event_base *loop = event_base_new_with_config(config);
    event_config_free(config);
    return loop;
}

static int start(struct server *server, struct error *err)
{
    if (!(server->loop = create_loop()))
        return error_set(err, "cannot start libevent");
    if (storage_configure(&server->storage, server->settings, err) != 0 ||
        lock_folder(server, err) != 0 || load(server, err) != 0)
        return -1;
    credentials_configure(server);
    bool started = (server->front = front_create(server, err)) &&
                   (server->ingest = ingest_create(server, err)) &&
                   (server->lanes = lanes_create(server, err)) && chores_start(server, err) == 0;
    return started ? 0 : -1;
}

int server_check_settings(const struct settings *settings, struct error *err)
{
    bool sound =
        listen_check_settings(settings, err) == 0 && storage_check_settings(settings, err) == 0 &&
        credentials_check_settings(settings, err) == 0 && alerts_check_settings(settings, err) == 0;
    return sound ? 0 : -1;
}

struct server *server_create(const struct settings *settings, void (*say)(const char *text),
                             struct error *err)
{
    struct server *server = xcalloc(1, sizeof *server);
    server->settings = settings;
    server->say = say;
    server->started = nanoseconds_on(CLOCK_REALTIME);
    server->lock_file = -1;
    server->access = access_create();
    catalog_init(&server->catalog);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (start(server, err) == 0)
        return server;
    server_destroy(server);
    return NULL;
}

static void stop(evutil_socket_t number, short what, void *loop)
{
    (void)number;
    (void)what;
    event_base_loopbreak(loop);
}

void server_run(struct server *server)
{
    struct event *signals[] = {evsignal_new(server->loop, SIGINT, stop, server->loop),
                               evsignal_new(server->loop, SIGTERM, stop, server->loop)};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        event_add(signals[i], NULL);
    event_base_dispatch(server->loop);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        event_free(signals[i]);
}

void server_destroy(struct server *server)
{
    if (!server)
        return;
    server->stopping = true;
    lanes_destroy(server->lanes);
    chores_stop(server);
    ingest_destroy(server->ingest);
    front_destroy(server->front);
    if (server->loop)
        event_base_free(server->loop);
    access_destroy(server->access);
    catalog_clear(&server->catalog);
    storage_clear(&server->storage);
    if (server->lock_file >= 0)
        close(server->lock_file);
    free(server->url);
    free(server);
}
