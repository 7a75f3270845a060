/* Takes frames and schedulers' records. docs/api.md has the protocol. */
#include "base/hostlist.h"
#include "base/memory.h"
#include "base/number.h"
#include "server/jobs/delivery.h"
#include "server/request.h"

#include <event2/http.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    VALUE_BYTES = 255,
    RECORDS_BYTES = 16 << 20,
    RECORD_BYTES = 1 << 20,
};

struct upload {
    struct delivery delivery;
    struct names texts;
};

static void release(void *state)
{
    struct upload *upload = state;
    delivery_clear(&upload->delivery);
    names_clear(&upload->texts);
    free(upload);
}

static struct upload *new_upload(struct request *request)
{
    struct upload *upload = request->state = xcalloc(1, sizeof *upload);
    request->release = release;
    upload->delivery.origin = ORIGIN_EMPTY;
    return upload;
}

static int acknowledge(struct request *request)
{
    const struct delivery *delivery = request->state;
    static const int statuses[] = {[DELIVERY_MALFORMED] = STATUS_BAD_REQUEST,
                                   [DELIVERY_TOO_LARGE] = STATUS_TOO_LARGE,
                                   [DELIVERY_NOT_STORED] = STATUS_UNAVAILABLE};
    if (delivery->result != DELIVERED)
        return request_refuse(request, statuses[delivery->result], "%s", delivery->problem.text);
    /* As text, since a tree of JSON would be a good part of a small frame's cost. */
    struct buffer *out = &request->answer;
    int64_t interval = request->server->interval;
    bool of_job = *delivery->job && delivery->origin.source != FROM_NODE;
    const char *quote = of_job ? "\"" : "";
    buffer_printf(
        out, "{\"schema\":1,\"job\":%s%s%s,\"stored\":%zu,\"repeated\":%zu,\"interval\":", quote,
        of_job ? delivery->job : "null", quote, delivery->stored, delivery->repeated);
    if (interval)
        buffer_printf(out, "%" PRId64 ".%09" PRId64 "}\n", interval / SECOND, interval % SECOND);
    else
        buffer_append(out, "null}\n", strlen("null}\n"));
    request->is_receipt = true;
    return STATUS_OK;
}

/* `*text` is left alone without the header. */
static int read_header(struct request *request, const char *name, const char **text)
{
    const char *encoded = request_header(request, name);
    if (!encoded || !*encoded)
        return 0;
    if (!strchr(encoded, '%') && strlen(encoded) <= VALUE_BYTES) {
        *text = encoded;
        return 0;
    }
    size_t length;
    char *value = evhttp_uridecode(encoded, 0, &length);
    bool valid = value && length <= VALUE_BYTES && strlen(value) == length;
    if (valid)
        *text = names_keep(&((struct upload *)request->state)->texts, value);
    free(value);
    return valid ? 0
                 : error_set(&request->problem, "%s may have %d bytes at most, none of them zero",
                             name, VALUE_BYTES);
}

static int read_whole_header(struct request *request, const char *name, uint64_t most,
                             int64_t *value)
{
    const char *text = request_header(request, name);
    uint64_t number;
    if (!text || !*text)
        return 0;
    if (!number_take_digits(&text, most, &number) || *text)
        return error_set(&request->problem, "%s must be a whole number within reason", name);
    *value = (int64_t)number;
    return 0;
}

static int read_job_headers(struct request *request, struct origin *origin)
{
    const char *run = "";
    int64_t started = 0, attempt = -1;
    origin->owner = request->caller.user;
    if (read_header(request, "Sonde-Owner", &origin->owner) ||
        access_check_name(origin->owner, &request->problem) ||
        read_header(request, "Sonde-Run", &run) ||
        read_header(request, "Sonde-Name", &origin->name) ||
        read_header(request, "Sonde-Job", &origin->key))
        return -1;
    if (!*origin->key) {
        origin->key = run;
        return *run ? 0 : error_set(&request->problem, "frames need Sonde-Run or Sonde-Job");
    }
    if (read_header(request, "Sonde-Scheduler", &origin->scheduler) ||
        read_header(request, "Sonde-Cluster", &origin->cluster) ||
        read_whole_header(request, "Sonde-Job-Started", LATEST_SECONDS, &started) ||
        read_whole_header(request, "Sonde-Job-Attempt", INT32_MAX, &attempt))
        return -1;
    origin->started = started * SECOND;
    origin->attempt = (int32_t)attempt;
    return *origin->scheduler ? 0 : error_set(&request->problem, "Sonde-Job needs Sonde-Scheduler");
}

static int read_origin(struct request *request, struct origin *origin)
{
    const char *source = "run";
    if (read_header(request, "Sonde-Source", &source) != 0)
        return -1;
    if (strcmp(source, "node") == 0) {
        origin->source = FROM_NODE;
        if (read_header(request, "Sonde-Host", &origin->key) != 0)
            return -1;
        return *origin->key ? 0 : error_set(&request->problem, "a node's frames need Sonde-Host");
    }
    if (strcmp(source, "service") == 0)
        origin->source = FROM_SERVICE;
    else if (strcmp(source, "run") != 0)
        return error_set(&request->problem, "Sonde-Source must be run, service or node");
    return read_job_headers(request, origin);
}

static int unpack(struct request *request)
{
    bool sound = delivery_unpack(request->state, request->decoder) == 0;
    return request_defer(request, sound ? LANE_KEEPER : LANE_LOOP, acknowledge);
}

static int post_frames(struct request *request)
{
    struct delivery *delivery = &new_upload(request)->delivery;
    if (!request->body_length)
        return acknowledge(request);
    if (read_origin(request, &delivery->origin) != 0)
        return STATUS_BAD_REQUEST;
    if (request->caller.role < ROLE_AGENT && !caller_sees(&request->caller, delivery->origin.owner))
        return request_refuse(request, STATUS_FORBIDDEN,
                              "only an agent may send a node's frames or another user's");
    delivery->bytes = (const uint8_t *)request->body;
    delivery->length = request->body_length;
    return request_defer(request, delivery_is_small(delivery) ? LANE_LOOP : LANE_UNPACK, unpack);
}

static int read_field(struct request *request, const json_t *object, const char *key, size_t most,
                      const char **text)
{
    if (request_json_text(request, object, key, text) != 0)
        return -1;
    if (strlen(*text) > most)
        return error_set(&request->problem, "%s may have %zu bytes at most", key, most);
    *text = names_keep(&((struct upload *)request->state)->texts, *text);
    return 0;
}

static int read_whole_field(struct request *request, const json_t *object, const char *key,
                            uint64_t most, int64_t *value)
{
    const json_t *field = json_object_get(object, key);
    if (!field || json_is_null(field))
        return 0;
    double number = json_number_value(field);
    if (!json_is_number(field) || number < 0 || number > (double)most)
        return error_set(&request->problem, "%s must be a number from 0 to %.0f", key,
                         (double)most);
    *value = (int64_t)number;
    return 0;
}

static int read_life(struct request *request, const json_t *job, struct origin *record)
{
    int64_t started = 0, ended = 0, attempt = -1;
    const char *state = "";
    if (read_whole_field(request, job, "started", LATEST_SECONDS, &started) ||
        read_whole_field(request, job, "ended", LATEST_SECONDS, &ended) ||
        read_whole_field(request, job, "attempt", INT32_MAX, &attempt) ||
        request_json_text(request, job, "state", &state))
        return -1;
    if (!started)
        return error_set(&request->problem, "started is missing");
    while (job_state_names[record->state] && strcmp(job_state_names[record->state], state) != 0)
        record->state++;
    if (!job_state_names[record->state])
        return error_set(&request->problem, "state must be running, finished or incomplete");
    record->started = started * SECOND;
    record->attempt = (int32_t)attempt;
    if (ended && record->state != JOB_RUNNING)
        record->ended = (ended > started ? ended : started) * SECOND;
    return 0;
}

static int read_record(struct request *request, const json_t *job, struct origin *record)
{
    struct upload *upload = request->state;
    if (read_field(request, job, "id", VALUE_BYTES, &record->job_id) ||
        read_field(request, job, "key", VALUE_BYTES, &record->key) ||
        read_field(request, job, "user", VALUE_BYTES, &record->owner) ||
        access_check_name(record->owner, &request->problem) ||
        read_field(request, job, "name", RECORD_BYTES, &record->name) ||
        read_field(request, job, "queue", RECORD_BYTES, &record->queue) ||
        read_field(request, job, "hosts", RECORD_BYTES, &record->hosts) ||
        read_life(request, job, record))
        return -1;
    if (!*record->job_id)
        return error_set(&request->problem, "id is missing");
    record->key = *record->key ? record->key : record->job_id;
    record->name = keep_short(&upload->texts, record->name);
    record->queue = keep_short(&upload->texts, record->queue);
    host_list hosts = {0};
    if (hostlist_expand(record->hosts, &hosts, &request->problem) != 0)
        return -1;
    hostlist_clear(&hosts);
    struct buffer text = {0};
    json_append(&text, job);
    bool fits = text.length <= RECORD_BYTES;
    if (fits)
        record->record = names_keep(&upload->texts, buffer_text(&text));
    free(text.data);
    return fits ? 0 : error_set(&request->problem, "it has over %d bytes", RECORD_BYTES);
}

static int read_records(struct request *request, const json_t *body)
{
    struct delivery *delivery = &new_upload(request)->delivery;
    struct origin *common = &delivery->origin;
    const json_t *jobs = json_object_get(body, "jobs");
    common->source = FROM_SCHEDULER;
    if (read_field(request, body, "scheduler", VALUE_BYTES, &common->scheduler) ||
        read_field(request, body, "cluster", VALUE_BYTES, &common->cluster))
        return -1;
    if (!*common->scheduler || !json_is_array(jobs))
        return error_set(&request->problem, "the body needs a scheduler and an array of jobs");
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        struct origin record = *common;
        if (read_record(request, json_array_get(jobs, i), &record) != 0)
            return error_prefix(&request->problem, "jobs[%zu]", i);
        VEC_PUSH(&delivery->records, record);
    }
    return 0;
}

static int post_records(struct request *request)
{
    json_t *body = request_json(request);
    int result = body ? read_records(request, body) : -1;
    json_decref(body);
    return result == 0 ? request_defer(request, LANE_KEEPER, acknowledge) : STATUS_BAD_REQUEST;
}

static const struct route table[] = {
    {"POST", "/api/v1/frames", ROLE_USER, LANE_LOOP, post_frames, ROUTE_LARGEST_BODY},
    {"POST", "/api/v1/scheduler", ROLE_AGENT, LANE_STORE, post_records, RECORDS_BYTES},
    {0},
};

const struct routes routes_ingest = {table};
