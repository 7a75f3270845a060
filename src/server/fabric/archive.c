/* Topologies and sweeps are kept as they were posted, and the rest as JSON. */
#include "server/fabric/archive.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/nanoseconds.h"
#include "server/stored_json.h"

#include <stdlib.h>
#include <string.h>

#define TABLE_HEADS "fabric_heads"           /* "", 0, a hash of the name */
#define TABLE_TOPOLOGIES "fabric_topologies" /* fabric, id */
#define TABLE_EPOCHS "fabric_epochs"         /* the same keys without values, for searching */
#define TABLE_SWEEP "fabric_sweep"           /* fabric: the last one */
#define TABLE_CHANGES "fabric_changes"       /* fabric, time */
#define TABLE_FINDINGS "fabric_findings"     /* fabric, time */
#define TABLE_LABELS "fabric_labels"         /* fabric, 0, GUID */

const char *const fabric_traffic_tables[TIERS] = {"fabric_sweeps", "fabric_minutes",
                                                  "fabric_hours"};

static int select_range(struct store *store, const char *table, const char *name, struct span range,
                        store_visitor *visit, void *state, struct error *err)
{
    return store_select(store, &(struct store_query){table, &name, 1, range.from, range.to}, visit,
                        state, err);
}

#define HEAD_FORMAT "{s:s, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:O}"

void archive_put_head(struct store *store, const struct fabric_head *head)
{
    json_t *value = json_pack(HEAD_FORMAT, "name", head->name, "first", (json_int_t)head->first,
                              "topology", (json_int_t)head->topology, "digest",
                              (json_int_t)head->digest, "from", (json_int_t)head->latest.from, "to",
                              (json_int_t)head->latest.to, "renewed", (json_int_t)head->renewed,
                              "noted", (json_int_t)head->noted, "findings", head->findings);
    struct store_record key = {"", 0, (int64_t)hash_text(head->name), fabric_head_seen(head)};
    stored_json_put(store, TABLE_HEADS, key, value);
    json_decref(value);
}

static void read_head(void *state, const struct store_record *record)
{
    json_t *value = stored_json(record), *findings;
    const char *name;
    json_int_t first, topology, digest, from, to, renewed, noted;
    if (json_unpack(value, HEAD_FORMAT, "name", &name, "first", &first, "topology", &topology,
                    "digest", &digest, "from", &from, "to", &to, "renewed", &renewed, "noted",
                    &noted, "findings", &findings) == 0) {
        struct fabric_head head = {"",         first,   topology, (uint64_t)digest,
                                   {from, to}, renewed, noted,    findings};
        snprintf(head.name, sizeof head.name, "%s", name);
        VEC_PUSH((fabric_heads *)state, head);
    }
    json_decref(value);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct fabric_head *)a)->name, ((const struct fabric_head *)b)->name);
}

int archive_heads(struct store *store, fabric_heads *heads, struct error *err)
{
    int result = store_select_name(store, TABLE_HEADS, "", read_head, heads, err);
    vec_sort(heads->items, heads->count, sizeof *heads->items, by_name);
    return result;
}

void fabric_heads_clear(fabric_heads *heads)
{
    VEC_FOR (head, heads)
        json_decref(head->findings);
    free(heads->items);
    *heads = (fabric_heads){0};
}

struct fabric_head *fabric_heads_find(const fabric_heads *heads, const char *name)
{
    VEC_FOR (head, heads)
        if (strcmp(head->name, name) == 0)
            return head;
    return NULL;
}

void archive_put_topology(struct store *store, const char *name, int64_t id, const void *bytes,
                          size_t length)
{
    store_put(store, TABLE_TOPOLOGIES, &(struct store_record){name, id, 0, 0, bytes, length});
    store_put(store, TABLE_EPOCHS, &(struct store_record){name, id, 0, 0, "", 0});
}

static void read_id(void *state, const struct store_record *record)
{
    VEC_PUSH((topology_ids *)state, record->at);
}

int archive_topology_ids(struct store *store, const char *name, topology_ids *ids,
                         struct error *err)
{
    return store_select_name(store, TABLE_EPOCHS, name, read_id, ids, err);
}

int archive_topology_at(struct store *store, const struct fabric_head *head, int64_t time,
                        int64_t *id, struct error *err)
{
    *id = head->topology;
    if (time >= head->topology)
        return 0;
    topology_ids ids = {0};
    int result = archive_topology_ids(store, head->name, &ids, err);
    VEC_FOR (each, &ids)
        if (each == ids.items || *each <= time)
            *id = *each;
    free(ids.items);
    return result;
}

static void read_bytes(void *state, const struct store_record *record)
{
    buffer_append(state, record->value, record->length);
}

int archive_topology(struct store *store, const char *name, int64_t id, struct buffer *out,
                     struct error *err)
{
    return select_range(store, TABLE_TOPOLOGIES, name, (struct span){id, id}, read_bytes, out, err);
}

void archive_put_sweep(struct store *store, const char *name, int64_t time, const void *bytes,
                       size_t length)
{
    store_put(store, TABLE_SWEEP, &(struct store_record){name, 0, 0, time, bytes, length});
}

int archive_last_sweep(struct store *store, const char *name, struct buffer *out, struct error *err)
{
    return store_select_name(store, TABLE_SWEEP, name, read_bytes, out, err);
}

void archive_put_changes(struct store *store, const char *name, int64_t time, const json_t *changes)
{
    if (json_array_size(changes))
        stored_json_put(store, TABLE_CHANGES, (struct store_record){name, time}, changes);
}

struct change_walk {
    change_visitor *visit;
    void *state;
};

static void read_changes(void *state, const struct store_record *record)
{
    const struct change_walk *walk = state;
    json_t *changes = stored_json(record);
    for (size_t i = 0; i < json_array_size(changes); i++)
        walk->visit(walk->state, json_array_get(changes, i));
    json_decref(changes);
}

int archive_changes(struct store *store, const char *name, struct span range, change_visitor *visit,
                    void *state, struct error *err)
{
    return select_range(store, TABLE_CHANGES, name, range, read_changes,
                        &(struct change_walk){visit, state}, err);
}

void archive_put_findings(struct store *store, const struct fabric_head *head)
{
    stored_json_put(store, TABLE_FINDINGS, (struct store_record){head->name, head->noted},
                    head->findings);
}

static void read_last(void *state, const struct store_record *record)
{
    ((struct buffer *)state)->length = 0;
    read_bytes(state, record);
}

json_t *archive_findings(struct store *store, const struct fabric_head *head, int64_t time,
                         struct error *err)
{
    if (time >= fabric_head_seen(head))
        return json_deep_copy(head->findings);
    struct buffer last = {0};
    struct span range = {time - FINDINGS_RENEWAL - 2 * span_length(head->latest), time};
    json_t *findings = NULL;
    if (select_range(store, TABLE_FINDINGS, head->name, range, read_last, &last, err) == 0 &&
        !(findings = json_loads(buffer_text(&last), 0, NULL)))
        findings = json_array();
    free(last.data);
    return findings;
}

void archive_put_label(struct store *store, const char *name, uint64_t guid, const char *label)
{
    store_put(store, TABLE_LABELS,
              &(struct store_record){name, 0, (int64_t)guid, nanoseconds_on(CLOCK_REALTIME), label,
                                     strlen(label)});
}

static void read_label(void *state, const struct store_record *record)
{
    struct fabric_labels *labels = state;
    if (!record->length)
        return;
    struct fabric_label label = {(uint64_t)record->id, xstrndup(record->value, record->length)};
    labels->revision += hash_combine(label.guid, hash_text(label.text));
    VEC_PUSH(&labels->list, label);
}

int archive_labels(struct store *store, const char *name, struct fabric_labels *labels,
                   struct error *err)
{
    return store_select_name(store, TABLE_LABELS, name, read_label, labels, err);
}

void fabric_labels_clear(struct fabric_labels *labels)
{
    VEC_FOR (label, &labels->list)
        free(label->text);
    free(labels->list.items);
    *labels = (struct fabric_labels){0};
}

int archive_expire(struct store *store, const int64_t kept[TIERS], struct error *err)
{
    /* A topology is written again each day that it is in force. */
    int64_t longest = kept[TIERS - 1], in_force = longest + 2 * DAY;
    const struct {
        const char *table;
        int64_t kept;
    } lives[] = {
        {fabric_traffic_tables[0], kept[0]},
        {fabric_traffic_tables[1], kept[1]},
        {fabric_traffic_tables[2], longest},
        {TABLE_SWEEP, DAY},
        {TABLE_CHANGES, longest},
        {TABLE_FINDINGS, longest},
        {TABLE_HEADS, longest},
        {TABLE_EPOCHS, in_force},
        {TABLE_TOPOLOGIES, in_force},
    };
    for (size_t i = 0; i < COUNT_OF(lives); i++)
        if (store_expire(store, lives[i].table, nanoseconds_on(CLOCK_REALTIME) - lives[i].kept,
                         err) != 0)
            return -1;
    return 0;
}
