/* The cluster's file I/O by file system and job. Totals choose the page's jobs first, so that only
 * those need figures over time. */
#include "base/json_out.h"
#include "base/memory.h"
#include "server/api/answers.h"
#include "server/api/charts.h"

#include <stdlib.h>
#include <string.h>

struct moved {
    double read, written;
};

/* A file system, a job, or with neither, other users' jobs together. */
struct entry {
    const char *mount;
    const struct job *job;
    bool used, first;
    struct moved total;
    double seconds;
    struct moved *steps; /* NULL unless it is in the answer */
};

typedef VEC(struct entry *) entry_list;

struct survey {
    const char *mount, *first_job; /* the parameters */
    job_list jobs;
    struct grid grid;
    struct sample all;     /* whose mounts are the file systems */
    struct entry *systems; /* by place in `all` */
    struct entry *own;     /* by place in `jobs` */
    struct entry others;
};

static bool has_io(const struct job *job, const void *state)
{
    (void)state;
    return !job->is_node && job->total.mounts.count;
}

static struct entry *entry_of(struct survey *survey, size_t job)
{
    return survey->own[job].job ? &survey->own[job] : &survey->others;
}

static bool is_chosen(const struct survey *survey, const struct mount_io *io)
{
    return !survey->mount || strcmp(io->mount, survey->mount) == 0;
}

static void add_total(struct entry *entry, const struct mount_io *io)
{
    entry->used = true;
    entry->total.read += io->read;
    entry->total.written += io->written;
    entry->seconds += io->seconds;
}

static void add_totals(struct survey *survey, const struct caller *caller)
{
    survey->own = xcalloc(survey->jobs.count + 1, sizeof *survey->own);
    survey->systems = xcalloc(MOST_MOUNTS + 1, sizeof *survey->systems);
    for (size_t i = 0; i < survey->jobs.count; i++) {
        const struct job *job = survey->jobs.items[i];
        if (job_is_visible(job, caller))
            survey->own[i] = (struct entry){
                .job = job, .first = survey->first_job && strcmp(job->id, survey->first_job) == 0};
        sample_add(&survey->all, &job->total);
        VEC_FOR (io, &job->total.mounts)
            if (is_chosen(survey, io))
                add_total(entry_of(survey, i), io);
    }
    for (size_t i = 0; i < survey->all.mounts.count; i++) {
        survey->systems[i].mount = survey->all.mounts.items[i].mount;
        add_total(&survey->systems[i], &survey->all.mounts.items[i]);
    }
}

/* NULL for one that only a sample at the range's edge has. */
static struct entry *system_of(struct survey *survey, const char *mount)
{
    for (size_t i = 0; i < survey->all.mounts.count; i++)
        if (i == MOST_MOUNTS || strcmp(survey->systems[i].mount, mount) == 0)
            return &survey->systems[i];
    return NULL;
}

static void add_step(struct entry *entry, size_t step, const struct mount_io *io)
{
    if (!entry || !entry->steps)
        return;
    entry->steps[step].read += io->read;
    entry->steps[step].written += io->written;
}

static void add_part(void *state, size_t job, const struct stream *stream, size_t step,
                     const struct sample *part)
{
    (void)stream;
    struct survey *survey = state;
    VEC_FOR (io, &part->mounts) {
        add_step(system_of(survey, io->mount), step, io);
        if (is_chosen(survey, io))
            add_step(entry_of(survey, job), step, io);
    }
}

static int heaviest_first(const void *left_entry, const void *right_entry)
{
    const struct entry *left = *(struct entry *const *)left_entry;
    const struct entry *right = *(struct entry *const *)right_entry;
    int order = COMPARE(right->first, left->first);
    if (!order)
        order = COMPARE(right->total.read + right->total.written,
                        left->total.read + left->total.written);
    if (!order && left->mount)
        order = strcmp(left->mount, right->mount);
    return order ? order
                 : COMPARE(left->job ? left->job->number : 0, right->job ? right->job->number : 0);
}

static void list_used(struct entry *entries, size_t count, entry_list *list)
{
    for (size_t i = 0; i < count; i++)
        if (entries[i].used)
            VEC_PUSH(list, &entries[i]);
}

static json_t *name_json(const struct entry *entry)
{
    if (entry->job)
        return job_json_brief(entry->job);
    if (entry->mount)
        return json_pack("{so}", "mount", json_out_text(entry->mount));
    return json_pack("{snsnsnsn}", "id", "job_id", "name", "user");
}

static json_t *describe(const struct entry *entry, const struct grid *grid)
{
    json_t *object = name_json(entry);
    json_put_count(object, "read_bytes", (uint64_t)fmin(round(entry->total.read), 0x1p63));
    json_put_count(object, "written_bytes", (uint64_t)fmin(round(entry->total.written), 0x1p63));
    json_put_number(object, "seconds", entry->seconds);
    json_t *reads = json_put_array(object, "read_rate");
    json_t *writes = json_put_array(object, "write_rate");
    for (size_t step = 0; step < grid->count; step++) {
        double seconds = span_seconds(grid_span(grid, step));
        double scale = seconds > 0 ? 1 / seconds : NAN;
        json_array_append_new(reads, json_out_number(entry->steps[step].read * scale));
        json_array_append_new(writes, json_out_number(entry->steps[step].written * scale));
    }
    return object;
}

/* The file systems, then the page's jobs. */
static void choose(struct survey *survey, struct page page, json_t *document, entry_list *shown)
{
    entry_list jobs = {0};
    list_used(survey->systems, survey->all.mounts.count, shown);
    list_used(survey->own, survey->jobs.count, &jobs);
    list_used(&survey->others, 1, &jobs);
    vec_sort((void *)shown->items, shown->count, sizeof(struct entry *), heaviest_first);
    vec_sort((void *)jobs.items, jobs.count, sizeof(struct entry *), heaviest_first);
    size_t end = page_describe(page, jobs.count, document);
    for (size_t i = page.offset; i < end && i < jobs.count; i++)
        VEC_PUSH(shown, jobs.items[i]);
    free((void *)jobs.items);
}

static int answer_io(struct request *request, const struct history *history, struct page page,
                     struct survey *survey)
{
    if (request_grid(request, history, &survey->grid) != 0)
        return STATUS_BAD_REQUEST;
    if (history_narrow(history, &request->problem) != 0)
        return STATUS_UNAVAILABLE;
    add_totals(survey, &request->caller);

    entry_list shown = {0};
    json_t *document = json_out_document();
    grid_describe(&survey->grid, history->range, document);
    choose(survey, page, document, &shown);
    VEC_FOR (entry, &shown)
        (*entry)->steps = xcalloc(survey->grid.count + 1, sizeof(struct moved));
    int result = history_walk(history, &survey->grid, add_part, survey, &request->problem);
    json_t *systems = json_put_array(document, "file_systems");
    json_t *jobs = json_put_array(document, "jobs");
    VEC_FOR (entry, &shown) {
        json_array_append_new((*entry)->mount ? systems : jobs, describe(*entry, &survey->grid));
        free((*entry)->steps);
    }
    free((void *)shown.items);
    if (result == 0)
        return request_answer(request, document);
    json_decref(document);
    return STATUS_UNAVAILABLE;
}

static int get_io(struct request *request)
{
    struct survey survey = {request_parameter(request, "file_system"),
                            request_parameter(request, "job")};
    struct history history = {request->server, request->store, &survey.jobs};
    struct page page;
    if (request_range(request, USUAL_RECENT, &history.range) || request_page(request, &page))
        return STATUS_BAD_REQUEST;
    int status = answer_find_jobs(request, history.range, has_io, NULL, &survey.jobs);
    if (status == STATUS_OK)
        status = answer_io(request, &history, page, &survey);
    job_list_destroy(&survey.jobs);
    sample_clear(&survey.all);
    free(survey.systems);
    free(survey.own);
    return status;
}

static const struct route table[] = {
    {"GET", "/api/v1/io", ROLE_USER, LANE_STORE, get_io},
    {0},
};

const struct routes routes_io = {table};
