/* Turns listings into records, and keeps those that have yet to be sent. */
#include "scheduler/tracker.h"

#include "base/json_out.h"
#include "base/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    REPEAT_SECONDS = 180, /* the server wants to hear of a running job every five minutes */
    MOST_STEPS = 256,
    MOST_UNSENT_ENDS = 200000,
    REQUEST_BYTES = 512 << 10,
};

struct entry {
    json_t *record;
    int64_t seen, sent; /* `sent` is 0 when the record has changed since */
    bool listed, in_request;
};

struct tracker {
    const char *scheduler;
    VEC(struct entry) entries;
    int64_t now;
};

struct tracker *tracker_create(void)
{
    return xcalloc(1, sizeof(struct tracker));
}

void tracker_destroy(struct tracker *tracker)
{
    VEC_FOR (entry, &tracker->entries)
        json_decref(entry->record);
    free(tracker->entries.items);
    free(tracker);
}

static const char *text_of(const json_t *record, const char *key)
{
    const char *text = json_string_value(json_object_get(record, key));
    return text ? text : "";
}

static bool is_running(const struct entry *entry)
{
    return strcmp(text_of(entry->record, "state"), batch_state_name(BATCH_RUNNING)) == 0;
}

void tracker_missing(const struct tracker *tracker, const struct batch_list *list,
                     struct names *keys)
{
    struct names listed = {0};
    VEC_FOR (job, &list->jobs)
        names_add(&listed, job->key);
    VEC_FOR (entry, &tracker->entries)
        if (is_running(entry) && names_find(&listed, text_of(entry->record, "key")) == INDEX_NONE)
            names_add(keys, text_of(entry->record, "key"));
    names_clear(&listed);
}

static bool has_step(const json_t *steps, const json_t *step)
{
    for (size_t i = 0; i < json_array_size(steps); i++)
        if (strcmp(text_of(json_array_get(steps, i), "id"), text_of(step, "id")) == 0)
            return true;
    return false;
}

static void merge_steps(json_t *record, const json_t *earlier)
{
    json_t *steps = earlier ? json_copy(json_object_get(earlier, "steps")) : json_array();
    const json_t *current = json_object_get(record, "steps");
    bool is_cut = json_is_true(json_object_get(earlier, "more_steps"));
    for (size_t i = 0; !is_cut && i < json_array_size(current); i++) {
        json_t *step = json_array_get(current, i);
        if (has_step(steps, step))
            continue;
        is_cut = json_array_size(steps) >= MOST_STEPS;
        if (!is_cut)
            json_array_append(steps, step);
    }
    json_object_set_new(record, "steps", steps);
    json_put_bool(record, "more_steps", is_cut);
}

/* An attempt is known by its key and its start. `entries` is numbered by `attempts`. */
static uint32_t attempt_number(struct names *attempts, const json_t *record)
{
    char *name =
        xformat("%" JSON_INTEGER_FORMAT " %s",
                json_integer_value(json_object_get(record, "started")), text_of(record, "key"));
    uint32_t number = names_add(attempts, name);
    free(name);
    return number;
}

static void take_job(struct tracker *tracker, struct names *attempts, const struct batch_job *job)
{
    json_t *record = batch_job_json(job);
    uint32_t number = attempt_number(attempts, record);
    VEC_EXTEND(&tracker->entries, (size_t)number + 1);
    struct entry *entry = &tracker->entries.items[number];
    merge_steps(record, entry->record);
    if (!json_equal(record, entry->record))
        entry->sent = 0;
    json_decref(entry->record);
    *entry = (struct entry){record, tracker->now, entry->sent, .listed = true};
}

/* Nothing says when it ended, so the last sighting stands for that. */
static void close_entry(struct entry *entry, bool is_requeued)
{
    int64_t started = json_integer_value(json_object_get(entry->record, "started"));
    json_put_text(entry->record, "state",
                  batch_state_name(is_requeued ? BATCH_INCOMPLETE : BATCH_FINISHED));
    json_put_text(entry->record, "scheduler_state", is_requeued ? "REQUEUED" : "UNKNOWN");
    json_put_integer(entry->record, "ended", entry->seen > started ? entry->seen : started);
    entry->sent = 0;
}

/* Forgets the jobs that are over, sent and no longer listed; and the oldest if too many wait. */
static void prune(struct tracker *tracker)
{
    size_t unsent = 0, kept = 0;
    VEC_FOR (entry, &tracker->entries)
        unsent += !entry->listed && !entry->sent;
    VEC_FOR (entry, &tracker->entries) {
        if (entry->listed || (!entry->sent && unsent-- <= MOST_UNSENT_ENDS))
            tracker->entries.items[kept++] = *entry;
        else
            json_decref(entry->record);
    }
    tracker->entries.count = kept;
}

void tracker_update(struct tracker *tracker, const struct batch_list *list, int64_t now)
{
    tracker->scheduler = list->scheduler;
    tracker->now = now;
    struct names attempts = {0}, keys = {0}, changing = {0};
    VEC_FOR (entry, &tracker->entries) {
        attempt_number(&attempts, entry->record);
        entry->listed = false;
    }
    VEC_FOR (job, &list->jobs) {
        names_add(job->state == BATCH_CHANGING ? &changing : &keys, job->key);
        if (job->state != BATCH_CHANGING && job->started && job->user)
            take_job(tracker, &attempts, job);
    }
    VEC_FOR (entry, &tracker->entries) {
        const char *key = text_of(entry->record, "key");
        if (!entry->listed && is_running(entry) && names_find(&changing, key) != INDEX_NONE)
            entry->listed = true;
        else if (!entry->listed && is_running(entry))
            close_entry(entry, names_find(&keys, key) != INDEX_NONE);
        if (is_running(entry) && now - entry->sent >= REPEAT_SECONDS)
            entry->sent = 0;
    }
    prune(tracker);
    names_clear(&attempts);
    names_clear(&keys);
    names_clear(&changing);
}

json_t *tracker_request(struct tracker *tracker, size_t most_records)
{
    json_t *jobs = json_array();
    const char *cluster = NULL;
    size_t bytes = 0;
    VEC_FOR (entry, &tracker->entries) {
        entry->in_request = !entry->sent && json_array_size(jobs) < most_records &&
                            bytes < REQUEST_BYTES &&
                            (!cluster || strcmp(cluster, text_of(entry->record, "cluster")) == 0);
        if (!entry->in_request)
            continue;
        cluster = text_of(entry->record, "cluster");
        bytes += json_dumpb(entry->record, NULL, 0, JSON_COMPACT);
        json_array_append(jobs, entry->record);
    }
    if (!cluster) {
        json_decref(jobs);
        return NULL;
    }
    json_t *request = json_object();
    json_put_text(request, "scheduler", tracker->scheduler);
    json_put_text(request, "cluster", cluster);
    json_object_set_new(request, "jobs", jobs);
    return request;
}

void tracker_settle(struct tracker *tracker)
{
    VEC_FOR (entry, &tracker->entries)
        if (entry->in_request)
            entry->sent = tracker->now;
}
