/* Takes the poller's messages and labels, and gives the map's data. */
#include "base/text.h"
#include "server/fabric/scene.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_LABEL_BYTES = 64,
    STATUS_CONFLICT = 409,
};

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

static int post_message(struct request *request)
{
    static const int statuses[] = {
        [INTAKE_REFUSED] = STATUS_BAD_REQUEST,
        [INTAKE_NEEDS_TOPOLOGY] = STATUS_CONFLICT,
        [INTAKE_BUSY] = STATUS_TOO_MANY,
        [INTAKE_NOT_STORED] = STATUS_UNAVAILABLE,
    };
    struct fabric_service *service = fabric_service(request->server);
    const char *name = request_header(request, "Sonde-Fabric");
    name = name && *name ? name : "default";
    if (strlen(name) >= FABRIC_NAME_BYTES || name[strspn(name, NAME_CHARACTERS)])
        return request_refuse(request, STATUS_BAD_REQUEST,
                              "a fabric's name has at most %d letters, digits, '.', '_' and '-'",
                              FABRIC_NAME_BYTES - 1);
    struct fabric_message message = {name, request->body, request->body_length};
    enum intake_result result =
        intake_take(service->intake, request->store, &message, &request->problem);
    if (result != INTAKE_DONE)
        return statuses[result];
    /* The message is stored. If this fails, the chore tries again, and says why. */
    fabric_service_refresh(service, request->store, NULL);
    return request_answer(request, json_out_document());
}

static int get_fabrics(struct request *request)
{
    struct fabric_service *service = fabric_service(request->server);
    json_t *document = json_out_document(), *list = json_put_array(document, "fabrics");
    pthread_mutex_lock(&service->lock);
    VEC_FOR (live, &service->live) {
        json_t *entry = json_push_object(list);
        json_put_text(entry, "name", live->head.name);
        json_object_set_new(entry, "first", time_json(live->head.first));
        json_object_set_new(entry, "seen", time_json(fabric_head_seen(&live->head)));
        json_put_bool(entry, "silent", fabric_is_silent(&live->head));
        json_put_count(entry, "hosts", live->snapshot->fabric->hosts.count);
        json_put_count(entry, "links", live->snapshot->fabric->links.count);
    }
    pthread_mutex_unlock(&service->lock);
    return request_answer(request, document);
}

/* With the service's lock held. */
static const struct live_fabric *find_live(const struct request *request)
{
    const char *name = request_parameter(request, "fabric");
    VEC_FOR (live, &fabric_service(request->server)->live)
        if (!name || strcmp(live->head.name, name) == 0)
            return live;
    return NULL;
}

static int answer_topology(struct scene *scene)
{
    const char *id = request_parameter(scene->request, "id");
    int status = id ? scene_use_topology(scene, strtoll(id, NULL, 10)) : STATUS_OK;
    buffer_append(&scene->request->answer, scene->snapshot->json.data,
                  scene->snapshot->json.length);
    return status;
}

static int read_topology(struct request *request)
{
    return scene_run(request, 0, answer_topology);
}

static int get_topology(struct request *request)
{
    struct fabric_service *service = fabric_service(request->server);
    const char *id = request_parameter(request, "id"),
               *labels = request_parameter(request, "labels");
    pthread_mutex_lock(&service->lock);
    const struct live_fabric *live = request_has_range(request) ? NULL : find_live(request);
    bool ready = live && (!id || strtoll(id, NULL, 10) == live->snapshot->id) &&
                 (!labels || strtoull(labels, NULL, 16) == live->snapshot->labels);
    if (ready)
        buffer_append(&request->answer, live->snapshot->json.data, live->snapshot->json.length);
    pthread_mutex_unlock(&service->lock);
    return ready ? STATUS_OK : request_defer(request, LANE_STORE, read_topology);
}

static int answer_load(struct scene *scene)
{
    struct request *request = scene->request;
    struct traffic_query query = scene_query(scene);
    struct traffic *traffic = traffic_of_all(request->store, &query, &request->problem);
    if (!traffic)
        return STATUS_UNAVAILABLE;
    load_document(scene->snapshot, traffic, scene->range, &request->answer);
    traffic_destroy(traffic);
    return STATUS_OK;
}

static int read_load(struct request *request)
{
    return scene_run(request, 0, answer_load);
}

static int get_load(struct request *request)
{
    struct fabric_service *service = fabric_service(request->server);
    pthread_mutex_lock(&service->lock);
    const struct live_fabric *live = request_has_range(request) ? NULL : find_live(request);
    if (live)
        buffer_append(&request->answer, live->load.data, live->load.length);
    pthread_mutex_unlock(&service->lock);
    return live ? STATUS_OK : request_defer(request, LANE_STORE, read_load);
}

static int store_label(struct scene *scene, const char *label)
{
    struct request *request = scene->request;
    uint64_t guid;
    const char *end = guid_parse(request->operand, &guid);
    if (!end || *end || fabric_node_by_guid(scene->fabric, guid) == INDEX_NONE)
        return request_refuse(request, STATUS_NOT_FOUND, "the fabric has no node with that GUID");
    char *safe = text_safe(label);
    bool plain = strcmp(safe, label) == 0;
    free(safe);
    if (!plain || strlen(label) > MOST_LABEL_BYTES)
        return request_refuse(request, STATUS_BAD_REQUEST,
                              "a label has at most %d bytes, and no control characters",
                              MOST_LABEL_BYTES);
    archive_put_label(request->store, scene->head->name, guid, label);
    if (store_commit(request->store, &request->problem) != 0 ||
        fabric_service_refresh(scene->service, request->store, &request->problem) != 0)
        return STATUS_UNAVAILABLE;
    return request_answer(request, json_out_document());
}

static int answer_label(struct scene *scene)
{
    json_t *body = request_json(scene->request);
    const char *label = "";
    int status = body && request_json_text(scene->request, body, "label", &label) == 0
                     ? store_label(scene, label)
                     : STATUS_BAD_REQUEST;
    json_decref(body);
    return status;
}

static int put_label(struct request *request)
{
    return scene_run(request, 0, answer_label);
}

static const struct route table[] = {
    {"POST", "/api/v1/fabric", ROLE_AGENT, LANE_STORE, post_message, ROUTE_LARGEST_BODY},
    {"GET", "/api/v1/fabric", ROLE_USER, LANE_LOOP, get_fabrics},
    {"GET", "/api/v1/fabric/topology", ROLE_USER, LANE_LOOP, get_topology},
    {"GET", "/api/v1/fabric/load", ROLE_USER, LANE_LOOP, get_load},
    {"PUT", "/api/v1/fabric/labels/{guid}", ROLE_ADMIN, LANE_STORE, put_label},
    {0},
};

const struct routes routes_fabric = {table};
