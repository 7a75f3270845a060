/* A fabric's past: series over time, changes and findings. */
#include "base/memory.h"
#include "base/nanoseconds.h"
#include "server/api/charts.h"
#include "server/fabric/scene.h"

#include <stdlib.h>
#include <string.h>

#define USUAL_CHANGES (7 * DAY)

/* A round step, no finer than the sweeps or than the tier that is still kept. */
static int64_t choose_step(const struct scene *scene, int64_t points)
{
    static const int seconds[] = {1, 2, 5, 10, 15, 20, 30, 60, 120, 300, 600, 900, 1800};
    int64_t least = span_length(scene->range) / points,
            age = nanoseconds_on(CLOCK_REALTIME) - scene->range.from;
    int64_t interval = span_length(scene->head->latest) * 9 / 10;
    least = interval > least ? interval : least;
    for (int tier = 1; tier < TIERS; tier++)
        if (age > scene->service->kept[tier - 1] && tiers[tier].width > least)
            least = tiers[tier].width;
    for (size_t i = 0; i < COUNT_OF(seconds); i++)
        if (seconds[i] * SECOND >= least)
            return seconds[i] * SECOND;
    return (least + HOUR - 1) / HOUR * HOUR;
}

/* Steps begin at multiples of their length, so that a range that slides keeps its steps. */
static json_t *begin_series(const struct scene *scene, struct traffic_query *query, size_t *steps)
{
    int64_t points = USUAL_POINTS;
    if (request_integer(scene->request, "points", 1, MOST_POINTS, &points) != 0)
        return NULL;
    *query = scene_query(scene);
    query->step = choose_step(scene, points);
    query->range.from -= query->range.from % query->step;
    *steps = (size_t)((span_length(query->range) + query->step - 1) / query->step);
    json_t *document = scene_document(scene), *times = json_put_array(document, "times");
    json_put_number(document, "step", (double)query->step / 1e9);
    for (size_t step = 0; step < *steps; step++) {
        int64_t second = (query->range.from + (int64_t)step * query->step) / SECOND;
        json_array_append_new(times, json_integer(second));
    }
    return document;
}

static int end_series(struct scene *scene, json_t *document, struct traffic *traffic)
{
    if (!traffic) {
        json_decref(document);
        return STATUS_UNAVAILABLE;
    }
    traffic_destroy(traffic);
    return request_answer(scene->request, document);
}

static int answer_summary(struct scene *scene)
{
    struct request *request = scene->request;
    struct traffic_query query;
    size_t steps;
    json_t *document = begin_series(scene, &query, &steps);
    if (!document)
        return STATUS_BAD_REQUEST;
    struct traffic *traffic = traffic_of_summary(request->store, &query, &request->problem);
    json_t *series = json_put_object(document, "series");
    json_t *rates = json_put_array(series, "traffic"), *loads = json_put_array(series, "busiest");
    for (size_t step = 0; traffic && step < steps; step++) {
        double rate, busiest;
        traffic_summary(traffic, step, &rate, &busiest);
        json_array_append_new(rates, json_out_number(rate));
        json_array_append_new(loads, json_out_number(busiest));
    }
    return end_series(scene, document, traffic);
}

static int answer_link_series(struct scene *scene)
{
    static const char *const keys[2][LINK_FIGURES] = {
        {"forward_rate", "forward_packets", "forward_wait", "forward_errors"},
        {"backward_rate", "backward_packets", "backward_wait", "backward_errors"},
    };
    struct request *request = scene->request;
    uint32_t port;
    bool up;
    int status = scene_find_link(scene, &port, &up);
    if (status != STATUS_OK)
        return status;
    struct traffic_query query;
    size_t steps;
    json_t *document = begin_series(scene, &query, &steps);
    if (!document)
        return STATUS_BAD_REQUEST;
    uint32_t link = scene->fabric->ports.items[port].link;
    struct traffic *traffic = traffic_of_link(request->store, &query, link, &request->problem);
    json_t *series = json_put_object(document, "series");
    for (int side = 0; traffic && side < 2; side++) {
        uint32_t sender = scene->fabric->links.items[link].ends[side];
        for (int figure = 0; figure < LINK_FIGURES; figure++) {
            json_t *values = json_put_array(series, keys[side][figure]);
            for (size_t step = 0; step < steps; step++)
                json_array_append_new(
                    values, json_out_number(traffic_sent(traffic, sender, step).figures[figure]));
        }
    }
    return end_series(scene, document, traffic);
}

struct change_list {
    const char *link; /* or NULL for all */
    VEC(json_t *) changes;
};

static void add_change(void *state, json_t *change)
{
    struct change_list *list = state;
    if (!list->link || strcmp(member_text(change, "link"), list->link) == 0)
        VEC_PUSH(&list->changes, json_incref(change));
}

static int answer_changes(struct scene *scene)
{
    struct request *request = scene->request;
    struct page page;
    if (request_page(request, &page) != 0)
        return STATUS_BAD_REQUEST;
    struct change_list list = {request_parameter(request, "link")};
    int result = archive_changes(request->store, scene->head->name, scene->range, add_change, &list,
                                 &request->problem);
    json_t *newest_first = json_array();
    while (list.changes.count)
        json_array_append_new(newest_first, list.changes.items[--list.changes.count]);
    free((void *)list.changes.items);
    if (result == 0)
        return request_answer_page(request, page, "changes", newest_first);
    json_decref(newest_first);
    return STATUS_UNAVAILABLE;
}

static int answer_findings(struct scene *scene)
{
    struct request *request = scene->request;
    json_t *findings =
        archive_findings(request->store, scene->head, scene->moment, &request->problem);
    if (!findings)
        return STATUS_UNAVAILABLE;
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *finding = json_array_get(findings, i), *job = json_object_get(finding, "job");
        bool hidden =
            json_is_object(job) && !caller_sees(&request->caller, member_text(job, "user"));
        json_put_bool(finding, "other_job", hidden);
        if (hidden)
            json_put_null(finding, "job");
    }
    json_t *document = json_out_document();
    json_object_set_new(document, "findings", findings);
    return request_answer(request, document);
}

static int get_summary(struct request *request)
{
    return scene_run(request, USUAL_RECENT, answer_summary);
}

static int get_link_series(struct request *request)
{
    return scene_run(request, USUAL_RECENT, answer_link_series);
}

static int get_changes(struct request *request)
{
    return scene_run(request, USUAL_CHANGES, answer_changes);
}

static int get_findings(struct request *request)
{
    return scene_run(request, 0, answer_findings);
}

static const struct route table[] = {
    {"GET", "/api/v1/fabric/series", ROLE_USER, LANE_STORE, get_summary},
    {"GET", "/api/v1/fabric/links/{link}/series", ROLE_USER, LANE_STORE, get_link_series},
    {"GET", "/api/v1/fabric/changes", ROLE_USER, LANE_STORE, get_changes},
    {"GET", "/api/v1/fabric/findings", ROLE_USER, LANE_STORE, get_findings},
    {0},
};

const struct routes routes_fabric_history = {table};
