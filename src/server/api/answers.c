/* Finding jobs for a caller, searching and sorting. */
#include "server/api/answers.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

json_t *answer_with_interval(const struct server *server)
{
    return json_pack("{siso}", "schema", 1, "interval", time_json(server->interval));
}

bool job_is_visible(const struct job *job, const void *caller)
{
    return !job->is_node && caller_sees(caller, job->origin->owner);
}

int answer_find_job(struct request *request, struct job **job)
{
    uint64_t number;
    *job = NULL;
    if (job_parse_id(request->operand, &number) &&
        catalog_get(&request->server->catalog, request->store, number, job, &request->problem) != 0)
        return STATUS_UNAVAILABLE;
    if (*job && job_is_visible(*job, &request->caller))
        return STATUS_OK;
    job_destroy(*job);
    *job = NULL;
    error_set(&request->problem, "you have no job with that id");
    return STATUS_NOT_FOUND;
}

int answer_find_jobs(struct request *request, struct span range, job_filter *filter,
                     const void *state, job_list *jobs)
{
    int result = catalog_in_range(&request->server->catalog, request->store, range, filter, state,
                                  jobs, &request->problem);
    return result == 0 ? STATUS_OK : result > 0 ? STATUS_BAD_REQUEST : STATUS_UNAVAILABLE;
}

const char *answer_sort_key(const struct request *request, const char *usual, bool *descending)
{
    const char *key = request_parameter(request, "sort");
    key = key ? key : usual;
    *descending = *key == '-';
    return key + *descending;
}

int compare_measured(double left, double right, bool descending)
{
    if (isnan(left) || isnan(right))
        return !!isnan(left) - !!isnan(right);
    return descending ? COMPARE(right, left) : COMPARE(left, right);
}

bool texts_hold_words(const char *const *texts, size_t count, const char *words)
{
    bool found = true;
    for (const char *at = words; found && at && *(at += strspn(at, " ")); at += strcspn(at, " ")) {
        char *word = xstrndup(at, strcspn(at, " "));
        found = false;
        for (size_t i = 0; !found && i < count; i++)
            found = texts[i] && strcasestr(texts[i], word);
        free(word);
    }
    return found;
}
