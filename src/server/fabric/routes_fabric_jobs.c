/* The join: the jobs on a link, and the links of a job. Other users' jobs are only counted. */
#include "base/memory.h"
#include "server/api/answers.h"
#include "server/api/listing.h"
#include "server/fabric/estimate.h"
#include "server/fabric/scene.h"

#include <stdlib.h>

enum {
    MOST_PAIRS = 100, /* of one job on one link */
    MOST_LINKS = 200, /* of one job, with their sharers */
};

struct joined {
    struct scene *scene;
    struct traffic *traffic;
    struct estimate *estimate;
    unsigned caveats; /* of the jobs in the answer */
};

/* Before the second sweep the range is empty, and the jobs of the last second are taken. */
static int join_begin(struct joined *joined, struct scene *scene, uint32_t link)
{
    struct request *request = scene->request;
    struct traffic_query query = scene_query(scene);
    struct span range = span_length(scene->range)
                            ? scene->range
                            : (struct span){scene->moment - SECOND, scene->moment};
    *joined = (struct joined){scene};
    joined->traffic = link == INDEX_NONE
                          ? traffic_of_all(request->store, &query, &request->problem)
                          : traffic_of_link(request->store, &query, link, &request->problem);
    if (joined->traffic)
        joined->estimate = estimate_create(&request->server->catalog, request->store, scene->fabric,
                                           range, &request->problem);
    return joined->estimate ? 0 : -1;
}

/* Takes the document, which is NULL after a failure. */
static int join_end(struct joined *joined, json_t *document)
{
    traffic_destroy(joined->traffic);
    estimate_destroy(joined->estimate);
    if (!document)
        return STATUS_UNAVAILABLE;
    json_put_bool(document, "estimate", true);
    json_object_set_new(document, "caveats", estimate_caveats_json(joined->caveats));
    return request_answer(joined->scene->request, document);
}

static void put_rank(json_t *pair, const char *key, const char *host_key,
                     const struct estimate *estimate, uint32_t job, int32_t rank)
{
    const struct fabric_job *flows = &estimate->flows[job];
    json_put_integer(pair, key, job_traffic_rank(&estimate->traffic[job], rank));
    json_put_text(pair, host_key, flows->hosts.texts.items[flows->rank_hosts.items[rank]]);
}

static void put_pairs(json_t *object, const struct estimate *estimate, struct fabric_share share)
{
    struct fabric_pair pairs[MOST_PAIRS];
    size_t count = fabric_join_pairs(estimate->fabric, &estimate->flows[share.job], share.port,
                                     pairs, MOST_PAIRS);
    json_put_natural(object, "pair_count", isnan(share.rate) ? -1 : (int64_t)count);
    json_t *list = json_put_array(object, "pairs");
    for (size_t i = 0; i < count && i < MOST_PAIRS; i++) {
        json_t *pair = json_push_object(list);
        put_rank(pair, "from", "from_host", estimate, share.job, pairs[i].from);
        put_rank(pair, "to", "to_host", estimate, share.job, pairs[i].to);
        json_put_number(pair, "rate", pairs[i].rate);
    }
}

/* One direction of a link with its jobs: all but `own`, and with their ranks if there is none. */
static json_t *sender_json(struct joined *joined, uint32_t port, bool up, uint32_t own)
{
    const struct estimate *estimate = joined->estimate;
    const struct fabric *fabric = estimate->fabric;
    struct port_traffic sent = traffic_sent(joined->traffic, port, 0);
    double rate = sent.figures[LINK_RATE], other_rate = NAN;
    json_t *object = direction_json(fabric, port), *jobs = json_put_array(object, "jobs");
    share_list shares = up ? estimate_shares(estimate, port) : (share_list){0};
    size_t others = 0;
    VEC_FOR (share, &shares) {
        const struct job *job = estimate->jobs.items[share->job];
        joined->caveats |= estimate_caveats(estimate, share->job);
        if (share->job == own)
            continue;
        if (!job_is_visible(job, &joined->scene->request->caller)) {
            others++;
            other_rate = isnan(share->rate) ? other_rate : fmax(0, other_rate) + share->rate;
            continue;
        }
        json_t *entry = job_json_brief(job);
        json_put_number(entry, "rate", share->rate);
        json_put_number(entry, "share", estimate_share(estimate, *share, rate));
        if (own == INDEX_NONE)
            put_pairs(entry, estimate, *share);
        json_array_append_new(jobs, entry);
    }
    free(shares.items);
    char *note = traffic_notes_text(sent.notes);
    json_put_count(object, "other_jobs", others);
    json_put_number(object, "other_rate", others ? other_rate : 0);
    json_put_number(object, "rate", rate);
    json_put_number(object, "load", traffic_load(fabric, port, rate));
    json_put_number(object, "packets", sent.figures[LINK_PACKETS]);
    json_put_number(object, "wait", sent.figures[LINK_WAIT]);
    json_put_number(object, "errors", sent.figures[LINK_ERRORS]);
    json_put_number(object, "unexplained",
                    up ? fabric_join_unexplained(estimate->join, port, rate) : NAN);
    json_put_text(object, "note", note);
    free(note);
    return object;
}

static int answer_link(struct scene *scene)
{
    struct request *request = scene->request;
    uint32_t port;
    bool up;
    int status = scene_find_link(scene, &port, &up);
    if (status != STATUS_OK)
        return status;
    const struct fabric *fabric = scene->fabric;
    const struct fabric_link *link = &fabric->links.items[fabric->ports.items[port].link];
    struct joined joined;
    if (join_begin(&joined, scene, fabric->ports.items[port].link) != 0 ||
        estimate_read_ports(joined.estimate, request->store, link->ends, up ? 2 : 0,
                            &request->problem) != 0)
        return join_end(&joined, NULL);
    json_t *document = scene_document(scene);
    json_put_text(document, "link", link_id_at(fabric, port).text);
    json_object_set_new(document, "a", port_json(fabric, link->ends[0]));
    json_object_set_new(document, "b", port_json(fabric, link->ends[1]));
    json_put_bool(document, "up", up);
    json_put_text(document, "speed", fabric_rate_text(link->rate).text);
    json_put_number(document, "capacity", fabric_rate_bytes(link->rate));
    json_t *directions = json_put_array(document, "directions");
    for (int side = 0; side < 2; side++)
        json_array_append_new(directions, sender_json(&joined, link->ends[side], up, INDEX_NONE));
    return join_end(&joined, document);
}

struct job_link {
    uint32_t port;
    double job_rate, load;
};

typedef VEC(struct job_link) job_links;

static int hottest_first(const void *left, const void *right)
{
    const struct job_link *a = left, *b = right;
    int order = compare_measured(a->load, b->load, true);
    order = order ? order : compare_measured(a->job_rate, b->job_rate, true);
    return order ? order : COMPARE(a->port, b->port);
}

/* Of a job whose traffic is not known, all the links between its hosts. */
static job_links links_of(const struct joined *joined, uint32_t job)
{
    const struct estimate *estimate = joined->estimate;
    bool known = estimate->traffic[job].known;
    job_links links = {0};
    VEC_FOR (share, &(known ? estimate->join : estimate->possible)->links[job].shares) {
        double rate = traffic_sent(joined->traffic, share->port, 0).figures[LINK_RATE];
        VEC_PUSH(&links, (struct job_link){share->port, known ? share->rate : NAN,
                                           traffic_load(estimate->fabric, share->port, rate)});
    }
    vec_sort(links.items, links.count, sizeof *links.items, hottest_first);
    return links;
}

static int put_links(struct joined *joined, uint32_t job, json_t *document)
{
    struct request *request = joined->scene->request;
    json_t *hottest = json_put_array(document, "links"),
           *all = json_put_array(document, "all_links");
    json_put_count(document, "total", 0);
    if (job == INDEX_NONE)
        return 0;
    if (estimate_read_job(joined->estimate, request->store, job, &request->problem) != 0)
        return -1;
    joined->caveats = estimate_caveats(joined->estimate, job);
    job_links links = links_of(joined, job);
    uint32_t ports[MOST_LINKS];
    size_t count = links.count < MOST_LINKS ? links.count : MOST_LINKS;
    for (size_t i = 0; i < count; i++)
        ports[i] = links.items[i].port;
    int result =
        estimate_read_ports(joined->estimate, request->store, ports, count, &request->problem);
    for (size_t i = 0; i < count; i++) {
        json_t *entry = sender_json(joined, ports[i], true, job);
        json_put_number(entry, "job_rate", links.items[i].job_rate);
        json_array_append_new(hottest, entry);
    }
    const struct fabric *fabric = joined->scene->fabric;
    struct index listed = {0};
    VEC_FOR (link, &links) {
        bool added;
        index_add(&listed, 0, fabric->ports.items[link->port].link, &added);
        if (added)
            json_array_append_new(all, json_string(link_id_at(fabric, link->port).text));
    }
    json_put_count(document, "total", links.count);
    index_clear(&listed);
    free(links.items);
    return result;
}

static int answer_found_job(struct scene *scene, const struct job *job)
{
    bool live = job->state == JOB_RUNNING;
    int status =
        live || request_has_range(scene->request) ? STATUS_OK : scene_use_range(scene, job->life);
    if (status != STATUS_OK)
        return status;
    struct joined joined;
    json_t *document = scene_document(scene);
    json_object_set_new(document, "job", job_json_brief(job));
    json_put_bool(document, "live", live);
    if (join_begin(&joined, scene, INDEX_NONE) == 0 &&
        put_links(&joined, estimate_find(joined.estimate, job->number), document) == 0)
        return join_end(&joined, document);
    json_decref(document);
    return join_end(&joined, NULL);
}

static int answer_job(struct scene *scene)
{
    struct job *job;
    int status = answer_find_job(scene->request, &job);
    if (status == STATUS_OK)
        status = answer_found_job(scene, job);
    job_destroy(job);
    return status;
}

static int get_link(struct request *request)
{
    return scene_run(request, 0, answer_link);
}

static int get_job(struct request *request)
{
    return scene_run(request, 0, answer_job);
}

static const struct route table[] = {
    {"GET", "/api/v1/fabric/links/{link}", ROLE_USER, LANE_REPORT, get_link},
    {"GET", "/api/v1/jobs/{id}/fabric", ROLE_USER, LANE_REPORT, get_job},
    {0},
};

const struct routes routes_fabric_jobs = {table};
