/* The topologies last used, unpacked, labelled and rendered. Any thread may use these. */
#ifndef SONDE_SERVER_FABRIC_SNAPSHOTS_H
#define SONDE_SERVER_FABRIC_SNAPSHOTS_H

#include "server/fabric/archive.h"

#include <pthread.h>
#include <stdatomic.h>

/* It never changes once made. */
struct snapshot {
    char name[FABRIC_NAME_BYTES];
    int64_t id;
    uint64_t labels; /* their revision */
    struct fabric *fabric;
    struct buffer json;
    atomic_int holders;
};

enum {
    SNAPSHOTS_KEPT = 8
};

struct snapshots {
    pthread_mutex_t lock;
    struct snapshot *kept[SNAPSHOTS_KEPT]; /* the last used first */
};

void snapshots_init(struct snapshots *snapshots);
void snapshots_clear(struct snapshots *snapshots);

/* With today's labels. `*snapshot` is NULL if that topology is not kept. The caller releases it. */
int snapshot_get(struct snapshots *snapshots, struct store *store, const char *name, int64_t id,
                 struct snapshot **snapshot, struct error *err);
void snapshot_release(struct snapshot *snapshot);

/* The topology alone, with `labels`, for the caller to destroy. `*fabric` may be NULL as above. */
int topology_load(struct store *store, const char *name, int64_t id,
                  const struct fabric_labels *labels, struct fabric **fabric, struct error *err);
void topology_label(struct fabric *fabric, const struct fabric_labels *labels);

#endif
