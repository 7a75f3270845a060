/* The server's state about fabrics, and each one's latest view, ready to be sent. */
#ifndef SONDE_SERVER_FABRIC_SERVICE_H
#define SONDE_SERVER_FABRIC_SERVICE_H

#include "server/chore.h"
#include "server/fabric/documents.h"
#include "server/fabric/intake.h"

struct live_fabric {
    struct fabric_head head;
    struct snapshot *snapshot;
    struct traffic *traffic; /* of the latest sweep */
    struct buffer load;      /* its document */
};

struct fabric_service {
    struct fabric_thresholds thresholds;
    int64_t kept[TIERS];
    struct intake *intake;
    struct snapshots snapshots;

    /* `live` changes only under both. The loop takes the second, so hold that one briefly. */
    pthread_mutex_t refreshing, lock;
    VEC(struct live_fabric) live;

    int64_t expired; /* when old data was last removed */
};

extern const struct chore chore_fabric;

static inline struct fabric_service *fabric_service(const struct server *server)
{
    return chore_state(server, &chore_fabric);
}

/* Brings `live` up to the store. */
int fabric_service_refresh(struct fabric_service *service, struct store *store, struct error *err);

/* Whether several sweeps in a row have failed to come. */
bool fabric_is_silent(const struct fabric_head *head);

void fabric_metrics(struct fabric_service *service, struct buffer *out);

#endif
