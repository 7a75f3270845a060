/* Makes jobs of PBS's attributes. */
#include "scheduler/qstat.h"

#include "base/hostlist.h"
#include "base/json_file.h"
#include "base/memory.h"
#include "base/number.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct reading {
    struct batch_list *list;
    const json_t *attributes;
    bool utc;
};

/* In JSON, whatever looks like a number is one: a job may be called 42. */
static const char *attribute(const struct reading *reading, const char *name)
{
    const json_t *value = json_object_get(reading->attributes, name);
    if (!json_is_number(value))
        return batch_list_keep(reading->list, json_string_value(value));
    char *text = xformat("%.15g", json_number_value(value));
    const char *kept = batch_list_keep(reading->list, text);
    free(text);
    return kept;
}

static const char *either(const struct reading *reading, const char *name, const char *other)
{
    const char *value = attribute(reading, name);
    return value ? value : attribute(reading, other);
}

static bool whole_number(const char *text, uint64_t *value)
{
    return text && number_take_digits(&text, UINT32_MAX, value) && !*text;
}

static int read_time(const struct reading *reading, const char *text, int64_t *time,
                     struct error *err)
{
    uint64_t seconds = 0;
    if (!text || whole_number(text, &seconds)) {
        *time = (int64_t)seconds;
        return 0;
    }
    struct tm date = {.tm_isdst = -1};
    const char *rest = strptime(text, "%a %b %d %H:%M:%S %Y", &date);
    *time = !rest || *rest ? -1 : reading->utc ? timegm(&date) : mktime(&date);
    return *time > 0
               ? 0
               : error_set(err, "\"%s\" is not a date such as Sat Apr 20 01:36:59 2013", text);
}

/* "a/0*16+a/1*16+b/0*16", or Torque's "a/0-3,8+b/0". */
static const char *hosts_of(struct batch_list *list, const char *chunks)
{
    struct names hosts = {0};
    for (const char *at = chunks; at && *at; at += strcspn(at, "+"), at += *at != '\0') {
        char *host = xstrndup(at, strcspn(at, "/+*:"));
        if (*host)
            names_add(&hosts, host);
        free(host);
    }
    struct buffer text = {0};
    hostlist_compress((const char *const *)hosts.texts.items, hosts.texts.count, &text);
    const char *kept = batch_list_keep(list, buffer_text(&text));
    free(text.data);
    names_clear(&hosts);
    return kept;
}

static const char *user_of(const struct reading *reading)
{
    const char *owner = either(reading, "euser", "Job_Owner");
    char *user = xstrndup(owner ? owner : "", owner ? strcspn(owner, "@") : 0);
    const char *kept = batch_list_keep(reading->list, user);
    free(user);
    return kept;
}

/* An array's parent, "123[]", has a state of its own, but only its subjobs run. A job that waits
 * again may still have the times and hosts of an earlier attempt. */
static enum batch_state state_of(const struct reading *reading, const struct batch_job *job)
{
    char letter = *job->scheduler_state;
    if (strstr(job->id, "[]") || !strchr("RSUEFXC", letter))
        return BATCH_WAITING;
    if (letter == 'E')
        return BATCH_CHANGING;
    if (strchr("RSU", letter))
        return job->started ? BATCH_RUNNING : BATCH_CHANGING;
    if (!job->started)
        return BATCH_WAITING;
    const char *status = either(reading, "Exit_status", "exit_status");
    return status && strcmp(status, "0") == 0 ? BATCH_FINISHED : BATCH_INCOMPLETE;
}

static int add_job(const struct reading *reading, const char *id, struct error *err)
{
    struct batch_list *list = reading->list;
    uint64_t runs;
    struct batch_job job = {
        .key = batch_list_keep(list, id),
        .id = batch_list_keep(list, id),
        .user = user_of(reading),
        .name = attribute(reading, "Job_Name"),
        .queue = attribute(reading, "queue"),
        .account = attribute(reading, "Account_Name"),
        .scheduler_state = attribute(reading, "job_state"),
        .attempt = whole_number(either(reading, "run_count", "start_count"), &runs) && runs
                       ? (int32_t)((runs - 1) & INT32_MAX)
                       : -1,
    };
    if (!job.id || !job.scheduler_state)
        return error_set(err, "it has no job_state");
    if (read_time(reading, either(reading, "stime", "start_time"), &job.started, err) != 0)
        return -1;
    job.state = state_of(reading, &job);
    if (job.state >= BATCH_FINISHED) {
        const char *end = either(reading, "obittime", "comp_time");
        if (read_time(reading, end ? end : attribute(reading, "mtime"), &job.ended, err) != 0)
            return -1;
    }
    if (job.state == BATCH_WAITING)
        job.started = 0;
    else
        job.hosts = hosts_of(list, attribute(reading, "exec_host"));
    VEC_PUSH(&list->jobs, job);
    return 0;
}

int qstat_read(struct line_reader *lines, bool live, struct batch_list *list, struct error *err)
{
    list->scheduler = "pbs";
    int is_json = json_file_follows(lines, err);
    json_t *jobs = is_json < 0 ? NULL
                   : is_json   ? qstat_json_attributes(lines, err)
                               : qstat_text_attributes(lines, err);
    int result = jobs ? 0 : -1;
    for (void *at = json_object_iter(jobs); at && result == 0;
         at = json_object_iter_next(jobs, at)) {
        const char *id = json_object_iter_key(at);
        struct reading reading = {list, json_object_iter_value(at), .utc = live};
        if (add_job(&reading, id, live ? NULL : err) != 0 && !live)
            result = error_prefix(err, "%s: job %s", line_reader_name(lines), id);
    }
    json_decref(jobs);
    return result;
}
