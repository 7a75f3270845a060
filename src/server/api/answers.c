/* Finds jobs for a caller. */
#include "server/api/answers.h"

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
