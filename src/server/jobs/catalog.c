/* Finds jobs in memory and in the store. */
#include "server/jobs/catalog.h"

#include "base/nanoseconds.h"

#include <stdlib.h>

void catalog_init(struct catalog *catalog)
{
    *catalog = (struct catalog){0};
    /* Otherwise readers that overlap could keep the keeper out for ever. */
    pthread_rwlockattr_t attributes;
    pthread_rwlockattr_init(&attributes);
    pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    pthread_rwlock_init(&catalog->lock, &attributes);
    pthread_rwlockattr_destroy(&attributes);
}

static void clear_past(struct past_hosts *past)
{
    names_clear(&past->names);
    free(past->facts.items);
}

void catalog_clear(struct catalog *catalog)
{
    clear_past(&catalog->past);
    job_list_destroy(&catalog->jobs);
    index_clear(&catalog->index);
    pthread_rwlock_destroy(&catalog->lock);
}

void catalog_lock(struct catalog *catalog)
{
    pthread_rwlock_rdlock(&catalog->lock);
}

void catalog_lock_to_write(struct catalog *catalog)
{
    pthread_rwlock_wrlock(&catalog->lock);
}

void catalog_unlock(struct catalog *catalog)
{
    pthread_rwlock_unlock(&catalog->lock);
}

struct job *catalog_find(const struct catalog *catalog, uint64_t number)
{
    uint32_t at = index_find(&catalog->index, 0, number);
    return at == INDEX_NONE ? NULL : catalog->jobs.items[at];
}

void catalog_add(struct catalog *catalog, struct job *job)
{
    index_add(&catalog->index, 0, job->number, NULL);
    VEC_PUSH(&catalog->jobs, job);
}

void catalog_remove(struct catalog *catalog, struct job *const *jobs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        catalog->jobs.items[index_find(&catalog->index, 0, jobs[i]->number)] = NULL;
    job_list before = catalog->jobs;
    catalog->jobs = (job_list){0};
    index_clear(&catalog->index);
    VEC_FOR (job, &before)
        if (*job)
            catalog_add(catalog, *job);
    free((void *)before.items);
}

static bool is_past(const struct job *job)
{
    return !job->is_node && job->state != JOB_RUNNING;
}

static void note_hosts(struct past_hosts *past, const struct job *job)
{
    VEC_FOR (stream, &job->streams) {
        const struct digest_facts *facts = &(*stream)->digest.facts;
        if (!*facts->host)
            continue;
        uint32_t at = names_add(&past->names, facts->host);
        VEC_EXTEND(&past->facts, at + 1);
        if (facts->time > past->facts.items[at].seen)
            past->facts.items[at] =
                (struct host_facts){facts->time, facts->cpus, facts->memory_bytes};
    }
}

void catalog_note_past(struct catalog *catalog, bool removed)
{
    bool changed = removed;
    VEC_FOR (job, &catalog->jobs)
        changed |= is_past(*job) && !catalog_has_noted(*job);
    if (!changed)
        return;
    struct past_hosts past = {0}, before = catalog->past;
    VEC_FOR (job, &catalog->jobs)
        if (is_past(*job))
            note_hosts(&past, *job);
    catalog_lock_to_write(catalog);
    catalog->past = past;
    VEC_FOR (job, &catalog->jobs)
        if (is_past(*job))
            (*job)->noted_revision = (*job)->revision;
    catalog_unlock(catalog);
    clear_past(&before);
}

struct loading {
    job_list *jobs;
    struct job *job;
    bool whole;
};

static void load_stream(void *state, const struct store_record *record)
{
    struct loading *loading = state;
    uint64_t number;
    struct stream *stream =
        job_parse_id(record->name, &number) ? stream_load(record, loading->whole) : NULL;
    if (!stream)
        return;
    if (!loading->job || loading->job->number != number) {
        loading->job = job_create(number);
        VEC_PUSH(loading->jobs, loading->job);
    }
    job_adopt(loading->job, stream);
}

int catalog_load(struct store *store, const struct names *ids, bool whole, job_list *jobs,
                 struct error *err)
{
    size_t first = jobs->count;
    struct store_query query = {TABLE_STREAMS, (const char *const *)ids->texts.items,
                                ids->texts.count, 0, INT64_MAX};
    int result =
        store_select(store, &query, load_stream, &(struct loading){jobs, NULL, whole}, err);
    for (size_t i = first; i < jobs->count; i++)
        job_sum_up(jobs->items[i], nanoseconds_on(CLOCK_REALTIME));
    return result;
}

int catalog_get(struct catalog *catalog, struct store *store, uint64_t number, struct job **job,
                struct error *err)
{
    catalog_lock(catalog);
    const struct job *found = catalog_find(catalog, number);
    *job = found ? job_copy(found) : NULL;
    catalog_unlock(catalog);
    if (*job)
        return 0;

    char id[JOB_ID_BYTES];
    struct names ids = {0};
    job_list jobs = {0};
    job_format_id(number, id);
    names_add(&ids, id);
    int result = catalog_load(store, &ids, false, &jobs, err);
    if (result == 0 && jobs.count)
        *job = jobs.items[--jobs.count];
    job_list_destroy(&jobs);
    names_clear(&ids);
    return result;
}

struct search {
    struct index in_memory;
    struct names ids;
};

static void note_job(void *state, const struct store_record *record)
{
    struct search *search = state;
    if (search->ids.texts.count > CATALOG_MOST_IN_RANGE ||
        index_find(&search->in_memory, 0, (uint64_t)record->id) != INDEX_NONE)
        return;
    char id[JOB_ID_BYTES];
    job_format_id((uint64_t)record->id, id);
    names_add(&search->ids, id);
}

static bool is_wanted(const struct job *job, struct span range, job_filter *filter,
                      const void *state)
{
    return job_overlaps(job, range) && (!filter || filter(job, state));
}

int catalog_in_range(struct catalog *catalog, struct store *store, struct span range,
                     job_filter *filter, const void *state, job_list *jobs, struct error *err)
{
    struct search search = {0};
    catalog_lock(catalog);
    VEC_FOR (job, &catalog->jobs) {
        index_add(&search.in_memory, 0, (*job)->number, NULL);
        if (is_wanted(*job, range, filter, state))
            VEC_PUSH(jobs, job_copy(*job));
    }
    catalog_unlock(catalog);

    size_t kept = jobs->count;
    struct store_query hours = {TABLE_CALENDAR, &(const char *){""}, 1, range.from - HOUR + 1,
                                range.to};
    int result = store_select(store, &hours, note_job, &search, err);
    if (result == 0 && search.ids.texts.count > CATALOG_MOST_IN_RANGE) {
        error_set(err, "more than %d jobs ran in this range: choose a shorter one",
                  CATALOG_MOST_IN_RANGE);
        result = 1;
    }
    if (result == 0)
        result = catalog_load(store, &search.ids, false, jobs, err);
    for (size_t i = kept; i < jobs->count; i++) {
        if (is_wanted(jobs->items[i], range, filter, state))
            jobs->items[kept++] = jobs->items[i];
        else
            job_destroy(jobs->items[i]);
    }
    jobs->count = kept;
    index_clear(&search.in_memory);
    names_clear(&search.ids);
    return result;
}
