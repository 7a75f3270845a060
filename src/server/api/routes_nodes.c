/* The list of nodes. */
#include "base/json_out.h"
#include "base/memory.h"
#include "base/nanoseconds.h"
#include "server/api/answers.h"
#include "server/api/charts.h"
#include "server/api/listing.h"
#include "server/jobs/nodes.h"

#include <stdlib.h>
#include <string.h>

enum column_id {
    BY_HOST,
    BY_STATE,
    BY_SEEN,
    BY_JOBS,
    BY_COUNTER,
};

static const char *const column_names[BY_COUNTER + 1] = {"host", "state", "seen", "jobs"};

struct row {
    double number;
    const struct node *node;
};

static bool is_listed(const struct listing *listing, const struct node *node)
{
    return (listing->state < 0 || (int)node->state == listing->state) &&
           (!listing->host || strcmp(listing->host, node->host) == 0) &&
           listing_finds(listing, &node->host, 1);
}

static double number_of(const struct listing *listing, const struct node *node)
{
    switch (listing->column) {
    case BY_HOST:
        return 0;
    case BY_STATE:
        return node->state;
    case BY_SEEN:
        return node->seen ? (double)node->seen : NAN;
    case BY_JOBS:
        return (double)(json_array_size(node->jobs) + node->other_jobs);
    default:
        return node_sums_value(&node->sums, listing->counter);
    }
}

static int by_row(const void *left_row, const void *right_row, void *state)
{
    const struct row *left = left_row, *right = right_row;
    const struct listing *listing = state;
    int order = compare_measured(left->number, right->number, listing->descending);
    if (order)
        return order;
    order = strverscmp(left->node->host, right->node->host);
    return listing->column == BY_HOST && listing->descending ? -order : order;
}

static void describe(const struct node *node, json_t *object)
{
    json_put_text(object, "host", node->host);
    json_put_text(object, "state", node_state_names[node->state]);
    json_object_set_new(object, "seen", time_json(node->seen));
    json_put_natural(object, "cpus", node->cpus > 0 ? node->cpus : -1);
    json_put_natural(object, "memory_bytes", node->memory_bytes > 0 ? node->memory_bytes : -1);
    json_put_bool(object, "service", node->service);
    json_object_set_new(object, "jobs", node->jobs ? json_incref(node->jobs) : json_array());
    json_put_count(object, "other_jobs", node->other_jobs);
    json_t *metrics = json_put_object(object, "metrics");
    for (const struct counter *counter = counters; counter->name; counter++)
        json_put_number(metrics, counter->name, node_sums_value(&node->sums, counter));
}

static int answer_list(struct request *request, struct listing *listing, const struct nodes *nodes)
{
    struct row *rows = xcalloc(nodes->list.count + 1, sizeof *rows);
    size_t count = 0;
    VEC_FOR (node, &nodes->list)
        if (is_listed(listing, node))
            rows[count++] = (struct row){number_of(listing, node), node};
    qsort_r(rows, count, sizeof *rows, by_row, listing);
    json_t *document = json_out_document();
    size_t end = page_describe(listing->page, count, document);
    json_t *list = json_put_array(document, "nodes");
    for (size_t i = listing->page.offset; i < end; i++)
        describe(rows[i].node, json_push_object(list));
    free(rows);
    return request_answer(request, document);
}

static int gather_range(struct request *request, struct nodes *nodes)
{
    job_list jobs = {0};
    struct history history = {request->server, request->store, &jobs};
    if (request_range(request, USUAL_RECENT, &history.range) != 0)
        return STATUS_BAD_REQUEST;
    int status = answer_find_jobs(request, history.range, NULL, NULL, &jobs);
    if (status == STATUS_OK && history_narrow(&history, &request->problem) != 0)
        status = STATUS_UNAVAILABLE;
    if (status == STATUS_OK)
        nodes_gather_range(
            nodes, &request->caller, &jobs,
            span_intersect(history.range, (struct span){0, nanoseconds_on(CLOCK_REALTIME)}));
    job_list_destroy(&jobs);
    return status;
}

static int list_nodes(struct request *request)
{
    static const struct listing_kind kind = {"nodes", "host", node_state_names, column_names,
                                             SCOPE_JOB | SCOPE_NODE};
    struct listing listing;
    if (listing_read(request, &kind, &listing) != 0)
        return STATUS_BAD_REQUEST;
    struct nodes nodes = {0};
    int status = STATUS_OK;
    if (request_has_range(request))
        status = gather_range(request, &nodes);
    else
        nodes_gather_live(&nodes, &request->caller, &request->server->catalog);
    if (status == STATUS_OK)
        status = answer_list(request, &listing, &nodes);
    nodes_clear(&nodes);
    return status;
}

static const struct route table[] = {
    {"GET", "/api/v1/nodes", ROLE_USER, LANE_STORE, list_nodes},
    {0},
};

const struct routes routes_nodes = {table};
