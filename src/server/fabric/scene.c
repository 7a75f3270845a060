/* Reads the parameters that the fabric's routes share. */
#include "server/fabric/scene.h"

#include <stdlib.h>
#include <string.h>

int scene_use_topology(struct scene *scene, int64_t id)
{
    struct request *request = scene->request;
    struct snapshot *snapshot;
    if (snapshot_get(&scene->service->snapshots, request->store, scene->head->name, id, &snapshot,
                     &request->problem) != 0)
        return STATUS_UNAVAILABLE;
    if (!snapshot)
        return request_refuse(request, STATUS_NOT_FOUND, "that topology is not kept");
    snapshot_release(scene->snapshot);
    scene->snapshot = snapshot;
    scene->fabric = snapshot->fabric;
    return STATUS_OK;
}

static int use_moment(struct scene *scene, int64_t moment)
{
    struct request *request = scene->request;
    int64_t id;
    scene->moment = moment;
    if (archive_topology_at(request->store, scene->head, moment, &id, &request->problem) != 0)
        return STATUS_UNAVAILABLE;
    return scene_use_topology(scene, id);
}

int scene_use_range(struct scene *scene, struct span range)
{
    scene->range = range;
    return use_moment(scene, range.to);
}

static int choose_fabric(struct scene *scene)
{
    struct request *request = scene->request;
    const char *name = request_parameter(request, "fabric");
    if (archive_heads(request->store, &scene->heads, &request->problem) != 0)
        return STATUS_UNAVAILABLE;
    if (!scene->heads.count)
        return request_refuse(request, STATUS_NOT_FOUND,
                              "no fabric has reported: start sonde fabric watch --server URL");
    if (!(scene->head = name ? fabric_heads_find(&scene->heads, name) : scene->heads.items))
        return request_refuse(request, STATUS_NOT_FOUND, "there is no fabric \"%.100s\"", name);
    return STATUS_OK;
}

static int choose_time(struct scene *scene, int64_t usual)
{
    struct request *request = scene->request;
    struct span range, latest = scene->head->latest;
    if (!usual && !request_has_range(request)) {
        scene->range = latest;
        return use_moment(scene, fabric_head_seen(scene->head));
    }
    if (request_range(request, usual ? usual : span_length(latest) + 1, &range) != 0)
        return STATUS_BAD_REQUEST;
    return scene_use_range(scene, range);
}

int scene_run(struct request *request, int64_t usual, scene_handler *handler)
{
    struct scene scene = {request, fabric_service(request->server)};
    int status = choose_fabric(&scene);
    if (status == STATUS_OK)
        status = choose_time(&scene, usual);
    if (status == STATUS_OK)
        status = handler(&scene);
    snapshot_release(scene.snapshot);
    fabric_heads_clear(&scene.heads);
    return status;
}

struct last_seen {
    struct link_id end;
    int64_t topology;
};

static void note_change(void *state, json_t *change)
{
    struct last_seen *last = state;
    if (strcmp(member_text(change, "link"), last->end.text) == 0 ||
        strcmp(member_text(change, "other_end"), last->end.text) == 0)
        last->topology = strtoll(member_text(change, "before"), NULL, 10);
}

int scene_find_link(struct scene *scene, uint32_t *port, bool *up)
{
    struct request *request = scene->request;
    struct port_id id;
    if (!port_id_parse(request->operand, &id))
        return request_refuse(request, STATUS_BAD_REQUEST,
                              "a link is named by one end, as in 0x0002c90300a1b2c3:17");
    if ((*up = (*port = linked_port(scene->fabric, id)) != INDEX_NONE))
        return STATUS_OK;
    struct last_seen last = {port_id_text(id)};
    if (archive_changes(request->store, scene->head->name, (struct span){0, scene->moment},
                        note_change, &last, &request->problem) != 0)
        return STATUS_UNAVAILABLE;
    int status = last.topology ? scene_use_topology(scene, last.topology) : STATUS_OK;
    if (status == STATUS_OK && (*port = linked_port(scene->fabric, id)) == INDEX_NONE)
        return request_refuse(request, STATUS_NOT_FOUND, "no link is known at that port");
    return status;
}

struct traffic_query scene_query(const struct scene *scene)
{
    return (struct traffic_query){scene->head, scene->fabric, scene->service->kept, scene->range};
}

json_t *scene_document(const struct scene *scene)
{
    json_t *document = json_out_document();
    json_put_number(document, "from", (double)scene->range.from / 1e9);
    json_put_number(document, "to", (double)scene->range.to / 1e9);
    return document;
}
