/* Sets up the service's courier and spool, keeps its schedule, and tells the log of trouble. */
#include "agent/node/node_service.h"

#include "agent/node/node_jobs.h"
#include "base/memory.h"
#include "base/text.h"
#include "client/courier.h"
#include "client/label.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct node_service {
    struct recording *node;
    struct node_jobs *jobs;
    char *label;
    int64_t sampled; /* the jobs, on the monotonic clock */
    struct watch news;
    struct courier_status told;
    void (*say)(const char *);
};

__attribute__((format(printf, 2, 3))) static void tell(const struct node_service *service,
                                                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    service->say(text);
    free(text);
}

/* The 1st, 2nd, 4th, 8th... of a repeated event is worth a line. */
static bool has_doubled(uint64_t before, uint64_t now)
{
    return now > before && (before ^ now) > before;
}

static void on_news(void *state)
{
    struct node_service *service = state;
    eventfd_read(service->news.fd, &(eventfd_t){0});
    const struct courier_status now = courier_status(service->node->courier),
                                *told = &service->told;
    if (has_doubled(told->rejected, now.rejected))
        tell(service, "the server has rejected %" PRIu64 " request%s, whose frames are lost: %s",
             now.rejected, text_plural((double)now.rejected), now.rejection.text);
    if (*now.problem.text && !*told->problem.text)
        tell(service, "%s; frames are kept until it takes them", now.problem.text);
    if (!*now.problem.text && *told->problem.text)
        tell(service, "the server takes frames again");
    if (*now.shelf_problem.text && !*told->shelf_problem.text)
        tell(service, "%s; frames wait in memory", now.shelf_problem.text);
    if (has_doubled(told->dropped, now.dropped))
        tell(service, "no room is left to wait in: %" PRIu64 " sample%s lost so far", now.dropped,
             text_plural((double)now.dropped));
    recording_impose_interval(service->node, now.interval);
    service->told = now;
}

static struct shelf *open_spool(struct node_service *service)
{
    const struct settings *settings = service->node->settings;
    char *folder = settings_text(settings, "spool") ? xstrdup(settings_text(settings, "spool"))
                   : geteuid() == 0                 ? xstrdup("/var/spool/sonde")
                                                    : xformat("/var/tmp/sonde-%u", geteuid());
    struct error err;
    struct shelf *spool = shelf_of_spool(folder, service->node->host,
                                         (uint64_t)settings_integer(settings, "spool-bytes"), &err);
    if (!spool)
        tell(service, "%s; while the server is away, frames will wait in memory alone", err.text);
    free(folder);
    return spool;
}

struct node_service *node_service_create(struct loop *loop, const struct settings *settings,
                                         void (*say)(const char *), struct error *err)
{
    struct client *client = client_create(settings, err);
    if (!client)
        return NULL;
    struct node_service *service = xcalloc(1, sizeof *service);
    struct recording *node = service->node = recording_create(loop, NULL, settings);
    service->say = say;
    service->jobs = node_jobs_create(node);
    service->sampled = clock_monotonic() - node->interval;

    struct buffer label = {0};
    label_add(&label, "Source", "node");
    label_add(&label, "Host", node->host);
    node->label = service->label = buffer_take(&label);
    int64_t memory_bytes = settings_integer(settings, "spool-bytes");
    node->courier = courier_create(client, open_spool(service),
                                   memory_bytes < COURIER_MEMORY_BYTES ? (size_t)memory_bytes
                                                                       : COURIER_MEMORY_BYTES);
    service->news =
        (struct watch){fcntl(courier_news(node->courier), F_DUPFD_CLOEXEC, 0), on_news, service};
    loop_watch(loop, &service->news);
    tell(service, "sending %s's samples to %s", node->host, settings_text(settings, "server"));
    recording_write_soon(node);
    return service;
}

int64_t node_service_advance(struct node_service *service)
{
    struct recording *node = service->node;
    int64_t deadline = recording_advance(node);
    if (clock_monotonic() >= service->sampled + node->interval) {
        node_jobs_sample(service->jobs);
        service->sampled = clock_monotonic();
    }
    return clock_earlier(deadline, service->sampled + node->interval);
}

void node_service_destroy(struct node_service *service, const char *reason)
{
    struct recording *node = service->node;
    node_jobs_sample(service->jobs);
    node_jobs_destroy(service->jobs, reason);
    recording_finish(node, reason);
    loop_close(node->loop, &service->news);
    int64_t patience = (int64_t)(settings_number(node->settings, "server-wait") * 1e9);
    enum courier_end end = courier_finish(node->courier, patience);
    if (end == COURIER_SHELVED)
        tell(service, "frames that the server has not taken wait in the spool for the next start");
    else if (end != COURIER_DELIVERED)
        tell(service, "some frames that the server has not taken are lost");
    recording_destroy(node);
    free(service->label);
    free(service);
}
