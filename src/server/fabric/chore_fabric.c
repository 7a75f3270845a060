/* Keeps the live views up to date with what any server has stored, and removes old data. */
#include "base/memory.h"
#include "base/nanoseconds.h"
#include "server/fabric/service.h"

#include <stdlib.h>
#include <string.h>

enum {
    MISSED_SWEEPS = 5
};

bool fabric_is_silent(const struct fabric_head *head)
{
    int64_t silence = nanoseconds_on(CLOCK_REALTIME) - fabric_head_seen(head),
            usual = span_length(head->latest);
    return silence > (usual ? MISSED_SWEEPS * usual + MINUTE : HOUR);
}

static void live_clear(struct live_fabric *live)
{
    json_decref(live->head.findings);
    traffic_destroy(live->traffic);
    snapshot_release(live->snapshot);
    free(live->load.data);
}

/* Fills `made`, unless the view at hand is still right. */
static int render(struct fabric_service *service, struct store *store,
                  const struct fabric_head *head, struct live_fabric *made, struct error *err)
{
    struct snapshot *snapshot;
    if (snapshot_get(&service->snapshots, store, head->name, head->topology, &snapshot, err) != 0)
        return -1;
    if (!snapshot)
        return 0;
    VEC_FOR (live, &service->live) {
        if (strcmp(live->head.name, head->name) == 0 && live->head.topology == head->topology &&
            live->head.latest.to == head->latest.to && live->snapshot->labels == snapshot->labels) {
            snapshot_release(snapshot);
            return 0;
        }
    }
    struct traffic_query query = {head, snapshot->fabric, service->kept, head->latest};
    struct traffic *traffic = traffic_of_all(store, &query, err);
    if (!traffic) {
        snapshot_release(snapshot);
        return -1;
    }
    *made = (struct live_fabric){*head, snapshot, traffic};
    json_incref(head->findings);
    load_document(snapshot, traffic, head->latest, &made->load);
    return 0;
}

/* Puts the new views in the place of the old, and drops those of fabrics that have expired. */
static void replace(struct fabric_service *service, const fabric_heads *heads,
                    struct live_fabric *made)
{
    pthread_mutex_lock(&service->lock);
    VEC_FOR (live, &service->live) {
        const struct fabric_head *head = fabric_heads_find(heads, live->head.name);
        if (head && !made[head - heads->items].snapshot)
            made[head - heads->items] = *live;
        else
            live_clear(live);
    }
    service->live.count = 0;
    for (size_t i = 0; i < heads->count; i++)
        if (made[i].snapshot)
            VEC_PUSH(&service->live, made[i]);
    pthread_mutex_unlock(&service->lock);
}

int fabric_service_refresh(struct fabric_service *service, struct store *store, struct error *err)
{
    fabric_heads heads = {0};
    pthread_mutex_lock(&service->refreshing);
    int result = archive_heads(store, &heads, err);
    if (result == 0) {
        struct live_fabric *made = xcalloc(heads.count, sizeof *made);
        for (size_t i = 0; i < heads.count; i++)
            result |= render(service, store, &heads.items[i], &made[i], err);
        replace(service, &heads, made);
        free(made);
    }
    fabric_heads_clear(&heads);
    pthread_mutex_unlock(&service->refreshing);
    return result;
}

static void destroy(void *state)
{
    struct fabric_service *service = state;
    VEC_FOR (live, &service->live)
        live_clear(live);
    free(service->live.items);
    intake_destroy(service->intake);
    snapshots_clear(&service->snapshots);
    pthread_mutex_destroy(&service->refreshing);
    pthread_mutex_destroy(&service->lock);
    free(service);
}

static void override(const struct settings *settings, const char *name, double *threshold)
{
    if (settings_given(settings, name))
        *threshold = settings_number(settings, name);
}

static void *create(struct server *server, struct store *store, struct error *err)
{
    struct fabric_service *service = xcalloc(1, sizeof *service);
    for (int tier = 0; tier < TIERS; tier++)
        service->kept[tier] = setting_ns(server->settings, tiers[tier].keep);
    service->thresholds = fabric_default_thresholds;
    override(server->settings, "congested-load", &service->thresholds.load);
    override(server->settings, "congested-wait", &service->thresholds.wait_rate);
    override(server->settings, "rising-errors", &service->thresholds.errors);
    service->intake = intake_create(&server->catalog, &service->thresholds);
    snapshots_init(&service->snapshots);
    pthread_mutex_init(&service->refreshing, NULL);
    pthread_mutex_init(&service->lock, NULL);
    if (fabric_service_refresh(service, store, err) == 0)
        return service;
    destroy(service);
    return NULL;
}

static int tend(struct server *server, void *state, struct store *store, struct error *err)
{
    (void)server;
    struct fabric_service *service = state;
    int64_t now = nanoseconds_on(CLOCK_REALTIME), pause = service->kept[0] / 10;
    if (fabric_service_refresh(service, store, err) != 0)
        return -1;
    if (now - service->expired < (pause < 10 * MINUTE ? pause : 10 * MINUTE))
        return 0;
    service->expired = now;
    return archive_expire(store, service->kept, err);
}

static void metrics(struct server *server, void *state, const struct caller *caller,
                    struct buffer *out)
{
    (void)server;
    (void)caller;
    fabric_metrics(state, out);
}

const struct chore chore_fabric = {"following the fabric", create, destroy, tend, SECOND, metrics};
