/* What the forwarding tables say: one route, and the links among a set of nodes. */
#include "base/hostlist.h"
#include "base/memory.h"
#include "fabric/route.h"
#include "server/fabric/estimate.h"
#include "server/fabric/scene.h"

#include <stdlib.h>

enum {
    MOST_SELECTED = 1024
};

static uint32_t find_endpoint(const struct scene *scene, const char *parameter)
{
    struct request *request = scene->request;
    const char *text = request_parameter(request, parameter);
    if (text)
        return fabric_endpoint(scene->fabric, text, &request->problem);
    error_set(&request->problem, "%s is needed: a host, a node's name, a GUID or a LID", parameter);
    return INDEX_NONE;
}

static int answer_route(struct scene *scene)
{
    uint32_t from = find_endpoint(scene, "source");
    uint32_t to = from == INDEX_NONE ? from : find_endpoint(scene, "destination");
    if (to == INDEX_NONE)
        return STATUS_BAD_REQUEST;
    struct fabric_route route;
    struct error problem;
    bool found = fabric_route(scene->fabric, from, to, &route, &problem) == 0;
    json_t *document = json_out_document(), *hops = json_put_array(document, "hops");
    for (int i = 0; found && i < route.count; i++)
        json_array_append_new(hops, direction_json(scene->fabric, route.ports[i]));
    json_put_text(document, "problem", found ? NULL : problem.text);
    return request_answer(scene->request, document);
}

/* Marks all of a node's links. A host is added to `hosts`. */
static bool select_node(const struct fabric *fabric, const char *name, bool *links,
                        struct names *hosts, struct error *err)
{
    uint32_t port = fabric_endpoint(fabric, name, err);
    if (port == INDEX_NONE)
        return false;
    const struct fabric_node *node = fabric_port_node(fabric, port);
    for (port = node->first_port; port < node->first_port + node->port_count; port++)
        if (fabric->ports.items[port].link != INDEX_NONE)
            links[fabric->ports.items[port].link] = true;
    if (node->host != INDEX_NONE)
        names_add(hosts, fabric->hosts.items[node->host].name);
    return true;
}

static void select_routes(const struct fabric *fabric, const struct names *hosts, bool *links)
{
    struct fabric_job outline = {0};
    estimate_outline(&outline, hosts);
    struct fabric_join *join = fabric_join_create(fabric, &outline, 1);
    VEC_FOR (share, &join->links[0].shares)
        links[fabric->ports.items[share->port].link] = true;
    fabric_join_destroy(join);
    fabric_job_clear(&outline);
}

static json_t *selection_json(const struct fabric *fabric, const host_list *names)
{
    json_t *document = json_out_document(), *problems = json_put_array(document, "problems");
    bool *links = xcalloc(fabric->links.count, sizeof *links);
    struct names hosts = {0};
    struct error problem;
    VEC_FOR (name, names)
        if (!select_node(fabric, *name, links, &hosts, &problem))
            json_array_append_new(problems, json_out_text(problem.text));
    select_routes(fabric, &hosts, links);
    json_t *list = json_put_array(document, "hosts");
    VEC_FOR (host, &hosts.texts)
        json_array_append_new(list, json_out_text(*host));
    list = json_put_array(document, "links");
    for (size_t link = 0; link < fabric->links.count; link++)
        if (links[link])
            json_array_append_new(
                list, json_string(link_id_at(fabric, fabric->links.items[link].ends[0]).text));
    names_clear(&hosts);
    free(links);
    return document;
}

static int answer_selection(struct scene *scene)
{
    struct request *request = scene->request;
    const char *text = request_parameter(request, "nodes");
    host_list names = {0};
    if (!text)
        return request_refuse(request, STATUS_BAD_REQUEST, "nodes is needed, as in n[01-08],leaf3");
    if (hostlist_expand(text, &names, &request->problem) != 0)
        return STATUS_BAD_REQUEST;
    int status =
        names.count > MOST_SELECTED
            ? request_refuse(request, STATUS_BAD_REQUEST, "choose at most %d nodes", MOST_SELECTED)
            : request_answer(request, selection_json(scene->fabric, &names));
    hostlist_clear(&names);
    return status;
}

static int get_route(struct request *request)
{
    return scene_run(request, 0, answer_route);
}

static int get_selection(struct request *request)
{
    return scene_run(request, 0, answer_selection);
}

static const struct route table[] = {
    {"GET", "/api/v1/fabric/route", ROLE_USER, LANE_STORE, get_route},
    {"GET", "/api/v1/fabric/selection", ROLE_USER, LANE_REPORT, get_selection},
    {0},
};

const struct routes routes_fabric_paths = {table};
