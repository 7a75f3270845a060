/* What the store keeps of each fabric, its traffic aside. docs/fabric-server.md lists the tables.
 */
#ifndef SONDE_SERVER_FABRIC_ARCHIVE_H
#define SONDE_SERVER_FABRIC_ARCHIVE_H

#include "base/json_out.h"
#include "fabric/counters.h"
#include "server/jobs/stream.h"

enum {
    FABRIC_NAME_BYTES = 65
};

extern const char *const fabric_traffic_tables[TIERS];

/* How a fabric stands. A topology's id is the time of its discovery. */
struct fabric_head {
    char name[FABRIC_NAME_BYTES];
    int64_t first, topology;
    uint64_t digest;    /* of that topology */
    struct span latest; /* between the last two sweeps; empty after the first, and 0 before it */
    int64_t renewed;    /* when the topology was last written, on a server's clock */
    int64_t noted;      /* when the findings were last added to their history */
    json_t *findings;
};

typedef VEC(struct fabric_head) fabric_heads;

static inline int64_t fabric_head_seen(const struct fabric_head *head)
{
    return head->latest.to > head->topology ? head->latest.to : head->topology;
}

/* Appends all, by name. */
int archive_heads(struct store *store, fabric_heads *heads, struct error *err);
void fabric_heads_clear(fabric_heads *heads);
struct fabric_head *fabric_heads_find(const fabric_heads *heads, const char *name);

/* Each "put" waits for the caller's commit. */
void archive_put_head(struct store *store, const struct fabric_head *head);
void archive_put_topology(struct store *store, const char *name, int64_t id, const void *bytes,
                          size_t length);
void archive_put_sweep(struct store *store, const char *name, int64_t time, const void *bytes,
                       size_t length);
void archive_put_changes(struct store *store, const char *name, int64_t time,
                         const json_t *changes);
void archive_put_findings(struct store *store, const struct fabric_head *head);
void archive_put_label(struct store *store, const char *name, uint64_t guid, const char *label);

typedef VEC(int64_t) topology_ids;

/* Ascending. */
int archive_topology_ids(struct store *store, const char *name, topology_ids *ids,
                         struct error *err);

/* The topology in force at `time`, or the oldest that is kept. */
int archive_topology_at(struct store *store, const struct fabric_head *head, int64_t time,
                        int64_t *id, struct error *err);

/* Each appends the message as it was posted, or nothing if it is not kept. */
int archive_topology(struct store *store, const char *name, int64_t id, struct buffer *out,
                     struct error *err);
int archive_last_sweep(struct store *store, const char *name, struct buffer *out,
                       struct error *err);

/* Calls `visit` for each change in the range, oldest first. */
typedef void change_visitor(void *state, json_t *change);
int archive_changes(struct store *store, const char *name, struct span range, change_visitor *visit,
                    void *state, struct error *err);

/* Findings that stay the same are added to their history this often. */
#define FINDINGS_RENEWAL (10 * MINUTE)

/* A new array of those that stood at `time`, or NULL. */
json_t *archive_findings(struct store *store, const struct fabric_head *head, int64_t time,
                         struct error *err);

struct fabric_label {
    uint64_t guid;
    char *text;
};

/* Those typed on the page. `revision` is a hash of them all. */
struct fabric_labels {
    VEC(struct fabric_label) list;
    uint64_t revision;
};

int archive_labels(struct store *store, const char *name, struct fabric_labels *labels,
                   struct error *err);
void fabric_labels_clear(struct fabric_labels *labels);

/* `kept` gives each tier's time to live in ns. The rest lives as long as the hours. */
int archive_expire(struct store *store, const int64_t kept[TIERS], struct error *err);

#endif
