/* The list of jobs, and one job. */
#include "base/json_out.h"
#include "base/measured.h"
#include "base/memory.h"
#include "server/api/answers.h"
#include "server/api/listing.h"
#include "server/jobs/history.h"

#include <stdlib.h>
#include <string.h>

enum column_id {
    BY_STARTED,
    BY_ENDED,
    BY_SECONDS,
    BY_STATE,
    BY_RANKS,
    BY_NODES,
    BY_NAME,
    BY_USER,
    BY_JOB_ID,
    BY_COUNTER,
};

static const char *const column_names[BY_COUNTER + 1] = {
    "started", "ended", "seconds", "state", "ranks", "nodes", "name", "user", "job_id"};

struct job_listing {
    struct listing common;
    const char *user; /* or NULL */
};

struct row {
    double number;
    const char *text;
    struct job *job;
};

typedef VEC(struct row) row_list;

static int read_listing(struct request *request, struct job_listing *listing)
{
    static const struct listing_kind kind = {"jobs",       "-started", job_state_names,
                                             column_names, SCOPE_JOB,  .has_rates = true};
    listing->user = request_parameter(request, "user");
    return listing_read(request, &kind, &listing->common);
}

static bool holds_words(const struct job *job, const struct listing *listing)
{
    const char *fields[] = {job->id,      job_scheduler_id(job), job->name,     job->origin->owner,
                            job->command, job->origin->queue,    job->host_list};
    if (listing_finds(listing, fields, COUNT_OF(fields)))
        return true;
    /* A host's name may be hidden in a range of the list. */
    VEC(const char *) texts = {0};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        VEC_PUSH(&texts, fields[i]);
    VEC_FOR (host, &job->hosts.texts)
        VEC_PUSH(&texts, *host);
    bool found = listing_finds(listing, texts.items, texts.count);
    free((void *)texts.items);
    return found;
}

static bool is_listed(const struct job *job, const void *state)
{
    const struct job_listing *wanted = state;
    const struct listing *listing = &wanted->common;
    return job_is_visible(job, listing->caller) &&
           (listing->state < 0 || (int)job->state == listing->state) &&
           (!wanted->user || strcmp(wanted->user, job->origin->owner) == 0) &&
           (!listing->host || names_find(&job->hosts, listing->host) != INDEX_NONE) &&
           (!listing->words || holds_words(job, listing));
}

static struct row row_of(const struct listing *listing, struct job *job)
{
    bool running = job->state == JOB_RUNNING;
    switch (listing->column) {
    case BY_STARTED:
        return (struct row){(double)job->life.from, NULL, job};
    case BY_ENDED:
        return (struct row){running ? NAN : (double)job->life.to, NULL, job};
    case BY_SECONDS:
        return (struct row){span_seconds(job->life), NULL, job};
    case BY_STATE:
        return (struct row){job->state, NULL, job};
    case BY_RANKS:
        return (struct row){measured_value(job->ranks), NULL, job};
    case BY_NODES:
        return (struct row){(double)job->hosts.texts.count, NULL, job};
    case BY_NAME:
        return (struct row){0, job->name, job};
    case BY_USER:
        return (struct row){0, job->origin->owner, job};
    case BY_JOB_ID:
        return (struct row){job_scheduler_id(job) ? 0 : NAN, job_scheduler_id(job), job};
    default:
        return (struct row){counter_value(listing->counter,
                                          listing->by_rate ? &job->now : &job->total,
                                          listing->by_rate),
                            NULL, job};
    }
}

/* Ties go by the job's number, so that pages neither repeat a job nor miss one. */
static int by_row(const void *left_row, const void *right_row, void *state)
{
    const struct row *left = left_row, *right = right_row;
    bool descending = ((const struct listing *)state)->descending;
    int order = compare_measured(left->number, right->number, descending);
    if (!order && left->text && right->text)
        order =
            descending ? strverscmp(right->text, left->text) : strverscmp(left->text, right->text);
    return order ? order : COMPARE(left->job->number, right->job->number);
}

/* Sorts only as many as the page needs: those after the last that it can show are let go. */
static size_t select_rows(struct job_listing *filter, const job_list *jobs, row_list *rows)
{
    struct listing *listing = &filter->common;
    size_t total = 0, wanted = listing->page.offset + listing->page.limit;
    bool full = false;
    /* From the newest, so that in the usual order few get past the first page's last. */
    for (size_t i = jobs->count; i-- > 0;) {
        if (!is_listed(jobs->items[i], filter))
            continue;
        total++;
        struct row row = row_of(listing, jobs->items[i]);
        if (full && by_row(&row, &rows->items[wanted - 1], listing) > 0)
            continue;
        VEC_PUSH(rows, row);
        if (rows->count == 2 * wanted) {
            qsort_r(rows->items, rows->count, sizeof row, by_row, listing);
            rows->count = wanted;
            full = true;
        }
    }
    if (rows->count)
        qsort_r(rows->items, rows->count, sizeof *rows->items, by_row, listing);
    return total;
}

static const char *text_of(struct job *job)
{
    if (!job->json || job->json_revision != job->revision) {
        struct buffer text = {0};
        json_t *object = job_json(job);
        json_append(&text, object);
        json_decref(object);
        free(job->json);
        job->json = buffer_take(&text);
        job->json_revision = job->revision;
    }
    return job->json;
}

static int answer_list(struct request *request, struct job_listing *listing, const job_list *jobs)
{
    struct page page = listing->common.page;
    struct buffer *out = &request->answer;
    row_list rows = {0};
    json_t *head = json_out_document();
    size_t end = page_describe(page, select_rows(listing, jobs, &rows), head);
    json_append(out, head);
    json_decref(head);
    out->length--; /* the closing brace */
    buffer_printf(out, ",\"jobs\":[");
    for (size_t i = page.offset; i < end && i < rows.count; i++) {
        const char *text = text_of(rows.items[i].job);
        buffer_append(out, ",", i > page.offset);
        buffer_append(out, text, strlen(text));
    }
    buffer_printf(out, "]}\n");
    free(rows.items);
    return STATUS_OK;
}

static int list_past(struct request *request)
{
    struct job_listing listing;
    job_list jobs = {0};
    struct history history = {request->server, request->store, &jobs};
    if (read_listing(request, &listing) != 0 || request_range(request, DAY, &history.range) != 0)
        return STATUS_BAD_REQUEST;
    int status = answer_find_jobs(request, history.range, is_listed, &listing, &jobs);
    if (status == STATUS_OK)
        status = history_narrow(&history, &request->problem) == 0
                     ? answer_list(request, &listing, &jobs)
                     : STATUS_UNAVAILABLE;
    job_list_destroy(&jobs);
    return status;
}

static int list_jobs(struct request *request)
{
    struct catalog *catalog = &request->server->catalog;
    struct job_listing listing;
    if (request_has_range(request))
        return request_defer(request, LANE_STORE, list_past);
    if (read_listing(request, &listing) != 0)
        return STATUS_BAD_REQUEST;
    catalog_lock(catalog);
    int status = answer_list(request, &listing, &catalog->jobs);
    catalog_unlock(catalog);
    return status;
}

static void put_nodes(json_t *list, const struct job *job)
{
    size_t count = job->hosts.texts.count;
    struct sample *sums = xcalloc(count + 1, sizeof *sums);
    VEC_FOR (stream, &job->streams) {
        uint32_t at = names_find(&job->hosts, job_host_of(*stream));
        if (at != INDEX_NONE && job_counts(job, *stream))
            sample_add(&sums[at], &(*stream)->total);
    }
    for (size_t i = 0; i < count; i++) {
        json_t *node = json_push_object(list), *metrics = json_put_object(node, "metrics");
        json_put_text(node, "host", job->hosts.texts.items[i]);
        counters_json(counters_json(metrics, SCOPE_JOB, &sums[i], false), SCOPE_NODE, &sums[i],
                      false);
        sample_clear(&sums[i]);
    }
    free(sums);
}

static int get_job(struct request *request)
{
    struct job *job;
    int status = answer_find_job(request, &job);
    if (status != STATUS_OK)
        return status;
    json_t *document = json_out_document(), *fields = job_json(job);
    json_t *record = json_loads(job->origin->record, 0, NULL);
    json_object_update(document, fields);
    json_decref(fields);
    json_object_set_new(document, "record", record ? record : json_null());
    put_nodes(json_put_array(document, "by_node"), job);
    job_destroy(job);
    return request_answer(request, document);
}

static const struct route table[] = {
    {"GET", "/api/v1/jobs", ROLE_USER, LANE_LOOP, list_jobs},
    {"GET", "/api/v1/jobs/{id}", ROLE_USER, LANE_STORE, get_job},
    {0},
};

const struct routes routes_jobs = {table};
