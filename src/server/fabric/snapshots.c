/* A small cache, from which the least recently used falls out. */
#include "server/fabric/snapshots.h"

#include "base/memory.h"
#include "fabric/wire.h"
#include "server/fabric/documents.h"

#include <stdlib.h>
#include <string.h>

void snapshots_init(struct snapshots *snapshots)
{
    *snapshots = (struct snapshots){0};
    pthread_mutex_init(&snapshots->lock, NULL);
}

void snapshots_clear(struct snapshots *snapshots)
{
    for (int i = 0; i < SNAPSHOTS_KEPT; i++)
        snapshot_release(snapshots->kept[i]);
    pthread_mutex_destroy(&snapshots->lock);
}

void snapshot_release(struct snapshot *snapshot)
{
    if (!snapshot || atomic_fetch_sub(&snapshot->holders, 1) > 1)
        return;
    fabric_destroy(snapshot->fabric);
    free(snapshot->json.data);
    free(snapshot);
}

/* Puts `snapshot` first, over the place `at`. */
static void promote(struct snapshots *snapshots, int at, struct snapshot *snapshot)
{
    for (; at > 0; at--)
        snapshots->kept[at] = snapshots->kept[at - 1];
    snapshots->kept[0] = snapshot;
    atomic_fetch_add(&snapshot->holders, 1);
}

static struct snapshot *snapshot_find(struct snapshots *snapshots, const char *name, int64_t id,
                                      uint64_t labels)
{
    struct snapshot *found = NULL;
    pthread_mutex_lock(&snapshots->lock);
    for (int i = 0; i < SNAPSHOTS_KEPT && !found; i++) {
        struct snapshot *each = snapshots->kept[i];
        if (each && each->id == id && each->labels == labels && strcmp(each->name, name) == 0)
            promote(snapshots, i, found = each);
    }
    pthread_mutex_unlock(&snapshots->lock);
    return found;
}

void topology_label(struct fabric *fabric, const struct fabric_labels *labels)
{
    VEC_FOR (label, &labels->list)
        fabric_set_label(fabric, label->guid, label->text);
    if (labels->list.count)
        fabric_find_hosts(fabric);
}

int topology_load(struct store *store, const char *name, int64_t id,
                  const struct fabric_labels *labels, struct fabric **fabric, struct error *err)
{
    struct buffer bytes = {0};
    int result = archive_topology(store, name, id, &bytes, err);
    *fabric = NULL;
    if (result == 0 && bytes.length) {
        if ((*fabric = fabric_decode(bytes.data, bytes.length, err)))
            topology_label(*fabric, labels);
        else
            result = error_prefix(err, "a stored topology cannot be read");
    }
    free(bytes.data);
    return result;
}

static struct snapshot *keep(struct snapshots *snapshots, const char *name, int64_t id,
                             uint64_t labels, struct fabric *fabric)
{
    struct snapshot *made = xcalloc(1, sizeof *made);
    snprintf(made->name, sizeof made->name, "%s", name);
    made->id = id;
    made->labels = labels;
    made->fabric = fabric;
    atomic_init(&made->holders, 1);
    topology_document(made, &made->json);

    pthread_mutex_lock(&snapshots->lock);
    struct snapshot *oldest = snapshots->kept[SNAPSHOTS_KEPT - 1];
    promote(snapshots, SNAPSHOTS_KEPT - 1, made);
    pthread_mutex_unlock(&snapshots->lock);
    snapshot_release(oldest);
    return made;
}

int snapshot_get(struct snapshots *snapshots, struct store *store, const char *name, int64_t id,
                 struct snapshot **snapshot, struct error *err)
{
    struct fabric_labels labels = {0};
    struct fabric *fabric = NULL;
    int result = archive_labels(store, name, &labels, err);
    *snapshot = result == 0 ? snapshot_find(snapshots, name, id, labels.revision) : NULL;
    if (result == 0 && !*snapshot)
        result = topology_load(store, name, id, &labels, &fabric, err);
    if (fabric)
        *snapshot = keep(snapshots, name, id, labels.revision, fabric);
    fabric_labels_clear(&labels);
    return result;
}
