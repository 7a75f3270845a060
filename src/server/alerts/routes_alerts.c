/* The list of alerts. */
#include "server/alerts/board.h"
#include "server/request.h"

#include <stdlib.h>

enum {
    ANY = -1,
    FIRING,
    RESOLVED,
};

static double since_of(const json_t *alert)
{
    return json_number_value(json_object_get(alert, "since"));
}

static int by_newest(const void *left, const void *right)
{
    return COMPARE(since_of(*(json_t *const *)right), since_of(*(json_t *const *)left));
}

static json_t *choose(const struct request *request, const json_t *alerts, struct span range)
{
    VEC(json_t *) chosen = {0};
    struct names ids = {0}; /* a write that failed halfway may have stored one twice */
    json_t *alert, *list = json_array();
    size_t i;
    json_array_foreach(alerts, i, alert)
    {
        const char *owner = json_string_value(json_object_get(alert, "user"));
        const char *id = json_string_value(json_object_get(alert, "id"));
        if (id && since_of(alert) <= (double)range.to / 1e9 &&
            (!owner || caller_sees(&request->caller, owner)) && names_add(&ids, id) == chosen.count)
            VEC_PUSH(&chosen, alert);
    }
    vec_sort((void *)chosen.items, chosen.count, sizeof(json_t *), by_newest);
    VEC_FOR (item, &chosen)
        json_array_append(list, *item);
    free((void *)chosen.items);
    names_clear(&ids);
    return list;
}

static int list_alerts(struct request *request)
{
    static const char *const states[] = {"firing", "resolved", NULL};
    int state = ANY, status = STATUS_UNAVAILABLE;
    struct span range;
    struct page page;
    if (request_choice(request, "state", states, &state) || request_range(request, DAY, &range) ||
        request_page(request, &page))
        return STATUS_BAD_REQUEST;
    json_t *board = board_read(request->store, &request->problem);
    json_t *alerts = json_object_get(board, "alerts");
    if (state == RESOLVED)
        json_array_clear(alerts);
    if (board && (state == FIRING ||
                  board_read_ended(request->store, range.from, alerts, &request->problem) == 0))
        status = request_answer_page(request, page, "alerts", choose(request, alerts, range));
    json_decref(board);
    return status;
}

static const struct route table[] = {
    {"GET", "/api/v1/alerts", ROLE_USER, LANE_STORE, list_alerts},
    {0},
};

const struct routes routes_alerts = {table};
