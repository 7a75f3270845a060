/* `sonde fabric watch`: sweeps each interval, discovers again now and then, and feeds a server. */
#include "base/memory.h"
#include "cli/fabric/actions.h"
#include "cli/fabric/journal.h"
#include "client/client.h"
#include "fabric/wire.h"
#include "record/ticks.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* Discovery rests at least this many times as long as it takes: when it is only due, and when
 * something hints at a change. */
enum {
    ROUTINE_REST = 10,
    HINTED_REST = 2,
};

struct watch {
    struct fabric_request request;
    struct client *client; /* NULL without a server */
    struct journal *journal;
    struct fabric_live *live; /* NULL after a failure */
    struct fabric *fabric;
    uint64_t digest;
    bool server_has_it; /* the topology */
    bool hinted;
    double discovered, discovery_seconds;
    double next; /* when the next sweep is due; infinite if there is none */
    struct error poller_trouble, server_trouble; /* as last said */
};

static volatile sig_atomic_t stopping;
static struct client *volatile cancellable;

static void stop(int number)
{
    /* A second signal ends the process at once. */
    signal(number, SIG_DFL);
    stopping = true;
    if (cancellable)
        client_cancel(cancellable); /* NOLINT(bugprone-signal-handler): it only sets a flag */
}

static double now(void)
{
    return (double)ticks_monotonic() / 1e9;
}

/* Says when a trouble begins or changes, and with "" that it has ended. */
static void note_trouble(struct error *said, const char *text, const char *recovery)
{
    if (strcmp(said->text, text) == 0 || stopping)
        return;
    command_say("%s%s", *text ? text : recovery, *text ? "; trying again" : "");
    error_set(said, "%s", text);
}

static int discover(struct watch *watch, struct error *err)
{
    double started = now();
    struct fabric_live *live;
    struct fabric *fabric = fabric_load(&watch->request, &live, err);
    watch->discovered = now();
    watch->discovery_seconds = watch->discovered - started;
    if (!fabric)
        return -1;
    uint64_t digest = fabric_digest(fabric);
    bool changed = digest != watch->digest;
    if (changed)
        journal_topology(watch->journal, watch->fabric, fabric);
    /* The subnet manager may still be rerouting, so look again soon. */
    watch->hinted = changed && watch->fabric;
    watch->server_has_it &= !changed;
    watch->digest = digest;
    fabric_live_close(watch->live);
    fabric_destroy(watch->fabric);
    watch->live = live;
    watch->fabric = fabric;
    return 0;
}

static bool discovery_is_due(const struct watch *watch)
{
    double rested = now() - watch->discovered;
    if (!watch->live || watch->hinted)
        return rested >= HINTED_REST * watch->discovery_seconds;
    return rested >= fmax(settings_number(watch->request.settings, "rediscover"),
                          ROUTINE_REST * watch->discovery_seconds);
}

/* Posts the sweep, or without one the topology. */
static enum client_result post(struct watch *watch, const struct fabric_sweep *sweep,
                               struct error *err)
{
    struct buffer body = {0};
    if (sweep)
        fabric_sweep_encode(sweep, &body);
    else
        fabric_encode(watch->fabric, &body);
    char *subnet = xformat("Sonde-Fabric: %s", settings_text(watch->request.settings, "subnet"));
    const char *const headers[] = {subnet, NULL};
    struct client_request request = {"/api/v1/fabric", NULL, headers, body.data, body.length};
    enum client_result result = client_post(watch->client, &request, NULL, err);
    free(subnet);
    free(body.data);
    return result;
}

/* A server that has lost the topology refuses the sweep. Counters are running totals, so a sweep
 * that is not delivered costs only detail. */
static enum client_result feed(struct watch *watch, const struct fabric_sweep *sweep,
                               struct error *err)
{
    enum client_result result = watch->server_has_it ? post(watch, sweep, err) : CLIENT_LATER;
    if (result == CLIENT_LATER && (result = post(watch, NULL, err)) == CLIENT_DONE)
        result = post(watch, sweep, err);
    watch->server_has_it = result == CLIENT_DONE;
    return result;
}

/* Returns -1, with a message, if the round's sweep was not made or not delivered. `*hopeless` says
 * that the server refused it for good. */
static int make_round(struct watch *watch, bool *hopeless, struct error *err)
{
    struct error why = {""};
    struct fabric_sweep sweep = {0};
    if (discovery_is_due(watch))
        discover(watch, &why);
    if (watch->live && fabric_live_sweep(watch->live, &sweep, &why) < 0) {
        fabric_live_close(watch->live);
        watch->live = NULL;
    }
    if (watch->live || *why.text)
        note_trouble(&watch->poller_trouble, why.text, "the fabric answers again");
    if (!watch->live)
        return error_set(err, "the last sweep failed");
    /* A sweep that is already due does not wait for this one to be posted and judged. */
    if (now() >= watch->next && !stopping && !discovery_is_due(watch))
        fabric_live_start_sweep(watch->live);
    sweep.topology = watch->digest;
    enum client_result result = watch->client ? feed(watch, &sweep, err) : CLIENT_DONE;
    watch->hinted |= journal_sweep(watch->journal, watch->fabric, &sweep);
    free(sweep.readings.items);
    *hopeless = result != CLIENT_DONE && result != CLIENT_LATER;
    return result == CLIENT_DONE ? 0 : -1;
}

static void sleep_until(double time)
{
    struct timespec end = {(time_t)time, (long)(fmod(time, 1) * 1e9)};
    while (!stopping && clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) != 0)
        continue;
}

/* Only the first round's refusal ends it: later, a token may be replaced while this runs. */
static int run(struct watch *watch, struct error *err)
{
    const struct settings *settings = watch->request.settings;
    int64_t count = settings_integer(settings, "count");
    watch->next = now();
    for (int64_t round = 1; !stopping; round++) {
        bool hopeless = false;
        struct error why = {""};
        watch->next += round == count ? INFINITY : settings_number(settings, "interval");
        int status = make_round(watch, &hopeless, &why);
        if (fflush(stdout) != 0)
            break;
        if (round == count || (round == 1 && hopeless))
            return status < 0 ? error_set(err, "%s", why.text) : 0;
        if (watch->live)
            note_trouble(&watch->server_trouble, status < 0 ? why.text : "",
                         "the server answers again");
        watch->next = fmax(watch->next, now());
        sleep_until(watch->next);
    }
    return 0;
}

int fabric_watch(const struct fabric_request *request, struct error *err)
{
    struct watch watch = {*request, .journal = journal_create(request->json)};
    const char *server = settings_text(request->settings, "server");
    int status = EXIT_SUCCESS;
    if (server && *server && !(watch.client = client_create(request->settings, err)))
        status = EXIT_USAGE;
    if (watch.client && client_check_library(err) != 0)
        status = EXIT_FAILURE;
    if (status == EXIT_SUCCESS)
        status = discover(&watch, err);
    if (status == EXIT_SUCCESS) {
        cancellable = watch.client;
        signal(SIGINT, stop);
        signal(SIGTERM, stop);
        status = run(&watch, err);
        cancellable = NULL;
    }
    fabric_live_close(watch.live);
    fabric_destroy(watch.fabric);
    journal_destroy(watch.journal);
    client_destroy(watch.client);
    return status;
}
