/* Removes what is older than the settings allow, so that the store's size is bounded. */
#include "base/memory.h"
#include "base/nanoseconds.h"
#include "server/chore.h"
#include "server/jobs/reports.h"

#include <stdlib.h>

#define LONGEST_PAUSE (10 * MINUTE)

enum {
    PASSES_A_LIFE = 4 /* of the data that is kept shortest */
};

static void *create(struct server *server, struct store *store, struct error *err)
{
    (void)server;
    (void)store;
    (void)err;
    return xcalloc(1, sizeof(int64_t)); /* when the next pass is due */
}

/* A report needs a recording's first frames, so those of running jobs get twice the time. */
static int64_t frames_cutoff(struct server *server, int64_t now)
{
    int64_t keep = setting_ns(server->settings, "keep-frames"), cutoff = now - keep;
    catalog_lock(&server->catalog);
    VEC_FOR (job, &server->catalog.jobs) {
        int64_t first = (*job)->state == JOB_RUNNING ? reports_first_stored(*job) : INT64_MAX;
        if (first < cutoff && first > now - 2 * keep)
            cutoff = first;
    }
    catalog_unlock(&server->catalog);
    return cutoff;
}

static void note_job(void *numbers, const struct store_record *record)
{
    index_add(numbers, 0, (uint64_t)record->id, NULL);
}

static int put_reports_by(struct server *server, struct store *store, struct span stored,
                          struct error *err)
{
    struct index numbers = {0};
    struct store_query query = {TABLE_ARRIVALS, &(const char *){""}, 1, stored.from, stored.to - 1};
    int result = store_select(store, &query, note_job, &numbers, err);
    for (size_t i = 0; result == 0 && i < numbers.keys.count && !server->stopping; i++) {
        struct job *job;
        result = catalog_get(&server->catalog, store, numbers.keys.items[i].low, &job, err);
        int64_t first = job ? reports_first_stored(job) : INT64_MAX;
        if (first >= stored.from && first < stored.to)
            result = reports_put_by(store, job, server->storage.folder, err);
        job_destroy(job);
    }
    index_clear(&numbers);
    return result;
}

/* Reports first, then the mark that sends readers to them, and only then the frames. */
static int expire_frames(struct server *server, struct store *store, int64_t now, struct error *err)
{
    struct span stored = {0, frames_cutoff(server, now)};
    if (stored_number(store, NUMBER_FRAMES_EXPIRED, &stored.from, err) != 0)
        return -1;
    if (stored.to <= stored.from)
        return 0;
    /* Removing what is already marked comes first, since it may be what makes room on a full disk.
     */
    if (store_expire(store, TABLE_FRAMES, stored.from, err) != 0 ||
        put_reports_by(server, store, stored, err) != 0)
        return -1;
    if (server->stopping)
        return 0;
    if (stored_number_set(store, NUMBER_FRAMES_EXPIRED, stored.to, err) != 0 ||
        store_expire(store, TABLE_FRAMES, stored.to, err) != 0)
        return -1;
    return store_expire(store, TABLE_ARRIVALS, stored.to, err);
}

static int expire_all(struct server *server, struct store *store, int64_t now, struct error *err)
{
    static const char *const with_jobs[] = {TABLE_STREAMS, TABLE_CALENDAR, TABLE_REPORTS,
                                            TABLE_ALERTS, TABLE_NOTICES};
    const struct settings *settings = server->settings;
    for (int tier = 0; tier < TIERS; tier++)
        if (store_expire(store, tiers[tier].table, now - setting_ns(settings, tiers[tier].keep),
                         err))
            return -1;
    for (size_t i = 0; i < COUNT_OF(with_jobs); i++)
        if (store_expire(store, with_jobs[i], now - setting_ns(settings, "keep-jobs"), err) != 0)
            return -1;
    if (store_expire(store, TABLE_SESSIONS, now - SESSION_LIFE, err) != 0)
        return -1;
    return expire_frames(server, store, now, err);
}

static int tend(struct server *server, void *state, struct store *store, struct error *err)
{
    int64_t *due = state, now = nanoseconds_on(CLOCK_REALTIME);
    if (now < *due)
        return 0;
    int64_t shortest = setting_ns(server->settings, "keep-frames");
    for (int tier = 0; tier < TIERS; tier++)
        if (setting_ns(server->settings, tiers[tier].keep) < shortest)
            shortest = setting_ns(server->settings, tiers[tier].keep);
    if (expire_all(server, store, now, err) != 0)
        return -1;
    *due =
        now + (shortest / PASSES_A_LIFE < LONGEST_PAUSE ? shortest / PASSES_A_LIFE : LONGEST_PAUSE);
    return 0;
}

const struct chore chore_retention = {"removing old data", create, free, tend, SECOND};
