/* The server's health, description, counters and settings. */
#include "base/json_out.h"
#include "server/ingest.h"
#include "server/jobs/counters.h"

#include <string.h>

#define LEAST_INTERVAL 0.01
#define MOST_INTERVAL 3600.0

extern const unsigned char server_openapi[];

static int get_health(struct request *request)
{
    if (ingest_counts(request->server->ingest).failing)
        return request_refuse(request, STATUS_UNAVAILABLE, "the store is failing: see the log");
    json_t *document = json_out_document();
    json_put_text(document, "status", "ok");
    return request_answer(request, document);
}

static int get_description(struct request *request)
{
    return request_answer_fixed(request, "application/yaml", server_openapi,
                                strlen((const char *)server_openapi));
}

static int get_counters(struct request *request)
{
    json_t *document = json_out_document(), *list = json_put_array(document, "counters");
    for (const struct counter *counter = counters; counter->name; counter++) {
        json_t *entry = json_push_object(list);
        json_put_text(entry, "name", counter->name);
        json_put_text(entry, "title", counter->title);
        json_put_text(entry, "scope", counter_scope(counter) == SCOPE_JOB ? "job" : "node");
        json_put_text(entry, "unit", counter->unit);
        json_put_bool(entry, "total", counter->divisor == AS_TOTAL);
    }
    return request_answer(request, document);
}

static int get_settings(struct request *request)
{
    json_t *document = json_out_document();
    json_object_set_new(document, "interval", time_json(request->server->interval));
    return request_answer(request, document);
}

static int put_settings(struct request *request)
{
    json_t *body = request_json(request);
    if (!body)
        return STATUS_BAD_REQUEST;
    const json_t *value = json_object_get(body, "interval");
    double seconds = json_number_value(value);
    bool valid = json_is_null(value) || (seconds >= LEAST_INTERVAL && seconds <= MOST_INTERVAL);
    json_decref(body);
    if (!valid)
        return request_refuse(request, STATUS_BAD_REQUEST,
                              "interval must be null, or from %g to %g seconds", LEAST_INTERVAL,
                              MOST_INTERVAL);
    int64_t interval = llround(seconds * 1e9);
    if (stored_number_set(request->store, NUMBER_INTERVAL, interval, &request->problem) != 0)
        return STATUS_UNAVAILABLE;
    request->server->interval = interval;
    return get_settings(request);
}

static const struct route table[] = {
    {"GET", "/healthz", ROLE_NONE, LANE_LOOP, get_health},
    {"GET", "/api/v1/openapi.yaml", ROLE_NONE, LANE_LOOP, get_description},
    {"GET", "/api/v1/counters", ROLE_USER, LANE_LOOP, get_counters},
    {"GET", "/api/v1/settings", ROLE_USER, LANE_LOOP, get_settings},
    {"PUT", "/api/v1/settings", ROLE_ADMIN, LANE_STORE, put_settings},
    {0},
};

const struct routes routes_server = {table};
