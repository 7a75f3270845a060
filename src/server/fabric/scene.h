/* The fabric, time and topology that a request is about. All of this needs a worker. */
#ifndef SONDE_SERVER_FABRIC_SCENE_H
#define SONDE_SERVER_FABRIC_SCENE_H

#include "server/fabric/service.h"
#include "server/request.h"

struct scene {
    struct request *request;
    struct fabric_service *service;
    fabric_heads heads;
    const struct fabric_head *head;
    struct span range; /* without `from` and `to`, the latest sweep, and then it may be empty */
    int64_t moment;    /* the range's end; without one, the latest news */
    struct snapshot *snapshot;
    const struct fabric *fabric; /* the snapshot's, which was in force at `moment` */
};

/* Returns a status, as a request_handler does. */
typedef int scene_handler(struct scene *scene);

/* Reads `fabric`, `from` and `to`, and calls `handler`. `usual` is the range's length without
 * `from`, or 0 for that of the latest sweep. */
int scene_run(struct request *request, int64_t usual, scene_handler *handler);

/* These return STATUS_OK or the refusal. */
int scene_use_topology(struct scene *scene, int64_t id);
int scene_use_range(struct scene *scene, struct span range);

/* The port that `operand` names. For a link that is down, the scene goes back to the last topology
 * that had it, and `*up` is false. */
int scene_find_link(struct scene *scene, uint32_t *port, bool *up);

struct traffic_query scene_query(const struct scene *scene);

/* A new document with `from` and `to`. */
json_t *scene_document(const struct scene *scene);

#endif
