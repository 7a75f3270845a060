/* Lists of jobs, and their JSON. */
#include "scheduler/job.h"

#include "base/json_out.h"

#include <stdlib.h>

const char *batch_list_keep(struct batch_list *list, const char *text)
{
    return text && *text ? names_keep(&list->texts, text) : NULL;
}

void batch_list_clear(struct batch_list *list)
{
    VEC_FOR (job, &list->jobs)
        free(job->steps.items);
    free(list->jobs.items);
    names_clear(&list->texts);
    *list = (struct batch_list){0};
}

const char *batch_state_name(enum batch_state state)
{
    static const char *const names[] = {"waiting", "running", "changing", "finished", "incomplete"};
    return names[state];
}

static void put_time(json_t *object, const char *key, int64_t time)
{
    json_put_natural(object, key, time ? time : -1);
}

json_t *batch_job_json(const struct batch_job *job)
{
    json_t *record = json_object();
    json_put_text(record, "key", job->key);
    json_put_text(record, "id", job->id);
    json_put_text(record, "cluster", job->cluster);
    json_put_text(record, "user", job->user);
    json_put_text(record, "name", job->name);
    json_put_text(record, "queue", job->queue);
    json_put_text(record, "account", job->account);
    json_put_text(record, "state", batch_state_name(job->state));
    json_put_text(record, "scheduler_state", job->scheduler_state);
    put_time(record, "started", job->started);
    put_time(record, "ended", job->ended);
    json_put_natural(record, "attempt", job->attempt);
    json_put_text(record, "hosts", job->hosts);
    json_t *steps = json_put_array(record, "steps");
    VEC_FOR (step, &job->steps) {
        json_t *entry = json_push_object(steps);
        json_put_text(entry, "id", step->id);
        json_put_text(entry, "name", step->name);
        put_time(entry, "started", step->started);
        json_put_text(entry, "hosts", step->hosts);
    }
    return record;
}
