/* A fabric's head is written last, so a message that fails half way can be sent again. */
#include "server/fabric/intake.h"

#include "base/memory.h"
#include "base/nanoseconds.h"
#include "base/units.h"
#include "fabric/changes.h"
#include "fabric/wire.h"
#include "server/fabric/documents.h"
#include "server/fabric/findings.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_FABRICS = 64,
    MOST_RECALLED = 32, /* topologies that the rules see again after a restart */
};

/* Over a longer break, a mean says nothing and a counter may have wrapped unseen. */
#define LONGEST_INTERVAL HOUR
#define MOST_AHEAD (5 * MINUTE)

/* One fabric between its messages. Without `fabric`, it must be recalled from the store. */
struct subnet {
    char name[FABRIC_NAME_BYTES];
    bool busy;
    int64_t topology, swept; /* as in the head that it matches */
    uint64_t labels;
    struct fabric *fabric;
    struct fabric_meter *meter;
    struct findings_keeper *findings;
};

struct intake {
    struct catalog *catalog;
    struct fabric_thresholds thresholds;
    pthread_mutex_t lock;
    struct subnet subnets[MOST_FABRICS];
};

/* One message on its way in. */
struct visit {
    struct intake *intake;
    struct store *store;
    const struct fabric_message *message;
    struct subnet *subnet;
    fabric_heads heads;
    struct fabric_head *head; /* NULL for a new fabric */
    struct fabric_labels labels;
};

struct intake *intake_create(struct catalog *catalog, const struct fabric_thresholds *thresholds)
{
    struct intake *intake = xcalloc(1, sizeof *intake);
    intake->catalog = catalog;
    intake->thresholds = *thresholds;
    pthread_mutex_init(&intake->lock, NULL);
    return intake;
}

static void forget(struct subnet *subnet)
{
    fabric_destroy(subnet->fabric);
    fabric_meter_destroy(subnet->meter);
    findings_keeper_destroy(subnet->findings);
    subnet->fabric = NULL;
    subnet->meter = NULL;
    subnet->findings = NULL;
}

void intake_destroy(struct intake *intake)
{
    if (!intake)
        return;
    for (int i = 0; i < MOST_FABRICS; i++)
        forget(&intake->subnets[i]);
    pthread_mutex_destroy(&intake->lock);
    free(intake);
}

static enum intake_result claim(struct visit *visit, struct error *err)
{
    struct intake *intake = visit->intake;
    const char *name = visit->message->name;
    struct subnet *found = NULL;
    pthread_mutex_lock(&intake->lock);
    for (struct subnet *each = intake->subnets; each < intake->subnets + MOST_FABRICS; each++)
        if (strcmp(each->name, name) == 0 || (!found && !*each->name))
            found = each;
    if (found && !found->busy) {
        snprintf(found->name, sizeof found->name, "%s", name);
        found->busy = true;
        visit->subnet = found;
    }
    pthread_mutex_unlock(&intake->lock);
    if (visit->subnet)
        return INTAKE_DONE;
    if (found) {
        error_set(err, "another message for the fabric \"%s\" is being stored", name);
        return INTAKE_BUSY;
    }
    error_set(err, "a server keeps at most %d fabrics", MOST_FABRICS);
    return INTAKE_REFUSED;
}

static enum intake_result leave(struct visit *visit, enum intake_result result)
{
    struct subnet *subnet = visit->subnet;
    if (subnet) {
        if (result == INTAKE_NOT_STORED)
            forget(subnet);
        pthread_mutex_lock(&visit->intake->lock);
        subnet->busy = false;
        if (!subnet->fabric)
            *subnet->name = '\0';
        pthread_mutex_unlock(&visit->intake->lock);
    }
    fabric_heads_clear(&visit->heads);
    fabric_labels_clear(&visit->labels);
    return result;
}

static int load_topology(struct visit *visit, int64_t id, struct error *err)
{
    struct subnet *subnet = visit->subnet;
    fabric_destroy(subnet->fabric);
    subnet->labels = visit->labels.revision;
    return topology_load(visit->store, subnet->name, id, &visit->labels, &subnet->fabric, err);
}

/* Shows the rules the last topologies again, so that a link that was down is still missed. */
static int recall_topologies(struct visit *visit, struct error *err)
{
    struct subnet *subnet = visit->subnet;
    const struct fabric_head *head = visit->head;
    double since = (double)fabric_head_seen(head) - visit->intake->thresholds.forget_down * 1e9;
    topology_ids ids = {0};
    int result = archive_topology_ids(visit->store, subnet->name, &ids, err);
    for (size_t i = 0; result == 0 && i < ids.count && ids.items[i] <= head->topology; i++) {
        if (i + MOST_RECALLED < ids.count ||
            (ids.items[i] < head->topology && (double)ids.items[i + 1] < since))
            continue;
        result = load_topology(visit, ids.items[i], err);
        if (subnet->fabric)
            json_decref(findings_of_topology(subnet->findings, ids.items[i], subnet->fabric, NULL));
    }
    free(ids.items);
    return result;
}

static int recall_sweep(struct visit *visit, struct error *err)
{
    struct subnet *subnet = visit->subnet;
    struct buffer bytes = {0};
    struct fabric_sweep sweep = {0};
    int result = archive_last_sweep(visit->store, subnet->name, &bytes, err);
    if (bytes.length && fabric_sweep_decode(bytes.data, bytes.length, &sweep, NULL) == 0 &&
        sweep.time_ns == visit->head->latest.to) {
        subnet->meter = fabric_meter_create();
        free(fabric_meter_update(subnet->meter, subnet->fabric, &sweep));
    }
    free(sweep.readings.items);
    free(bytes.data);
    return result;
}

/* Brings the subnet up to the stored head. It has no `fabric` afterwards if none is stored. */
static int catch_up(struct visit *visit, struct error *err)
{
    struct subnet *subnet = visit->subnet;
    if (archive_heads(visit->store, &visit->heads, err) != 0 ||
        archive_labels(visit->store, subnet->name, &visit->labels, err) != 0)
        return -1;
    const struct fabric_head *head = visit->head = fabric_heads_find(&visit->heads, subnet->name);
    if (head && subnet->fabric && subnet->topology == head->topology &&
        subnet->swept == head->latest.to)
        return subnet->labels == visit->labels.revision ? 0
                                                        : load_topology(visit, head->topology, err);
    forget(subnet);
    subnet->findings = findings_keeper_create(&visit->intake->thresholds);
    if (!head)
        return 0;
    subnet->topology = head->topology;
    subnet->swept = head->latest.to;
    if (recall_topologies(visit, err) != 0)
        return -1;
    return subnet->fabric ? recall_sweep(visit, err) : 0;
}

static enum intake_result enter(struct visit *visit, int64_t time, struct error *err)
{
    if (time < SECOND || time > nanoseconds_on(CLOCK_REALTIME) + MOST_AHEAD) {
        error_set(err, "the message is dated %s, but the server's clock says %s",
                  units_date(time).text, units_date(nanoseconds_on(CLOCK_REALTIME)).text);
        return INTAKE_REFUSED;
    }
    enum intake_result result = claim(visit, err);
    return result == INTAKE_DONE && catch_up(visit, err) != 0 ? INTAKE_NOT_STORED : result;
}

/* Takes `findings`. */
static enum intake_result publish(struct visit *visit, json_t *findings, struct error *err)
{
    struct fabric_head *head = visit->head;
    int64_t now = fabric_head_seen(head);
    bool due = json_array_size(findings) && now - head->noted >= FINDINGS_RENEWAL;
    bool changed = !findings_alike(head->findings, findings);
    json_decref(head->findings);
    head->findings = findings;
    if (due || changed) {
        head->noted = now;
        archive_put_findings(visit->store, head);
    }
    archive_put_head(visit->store, head);
    visit->subnet->topology = head->topology;
    visit->subnet->swept = head->latest.to;
    return store_commit(visit->store, err) == 0 ? INTAKE_DONE : INTAKE_NOT_STORED;
}

static void put_changes(struct visit *visit, const struct fabric *after, int64_t id)
{
    fabric_changes changes = {0};
    fabric_compare(visit->subnet->fabric, after, &changes);
    json_t *list = json_array();
    VEC_FOR (change, &changes) {
        struct port_id a = {change->guid[0], change->port[0]},
                       b = {change->guid[1], change->port[1]};
        json_t *object = json_push_object(list);
        json_put_number(object, "time", (double)id / 1e9);
        json_put_text(object, "code", fabric_change_code(change->kind));
        json_put_text(object, "text", change->text);
        json_put_text(object, "link", b.guid ? link_id_between(a, b).text : NULL);
        json_put_text(object, "other_end",
                      b.guid ? port_id_text(port_id_before(a, b) ? b : a).text : NULL);
        json_object_set_new(object, "before",
                            json_sprintf("%lld", (long long)visit->head->topology));
    }
    archive_put_changes(visit->store, visit->subnet->name, id, list);
    json_decref(list);
    fabric_changes_clear(&changes);
}

/* Takes `fabric`. */
static enum intake_result take_topology(struct visit *visit, struct fabric *fabric,
                                        struct error *err)
{
    struct subnet *subnet = visit->subnet;
    uint64_t digest = fabric_digest(fabric);
    int64_t id = fabric->time_ns;
    if (visit->head && id <= visit->head->topology)
        id = visit->head->topology + 1;
    topology_label(fabric, &visit->labels);
    if (subnet->fabric)
        put_changes(visit, fabric, id);
    fabric_destroy(subnet->fabric);
    subnet->fabric = fabric;
    subnet->labels = visit->labels.revision;
    archive_put_topology(visit->store, subnet->name, id, visit->message->bytes,
                         visit->message->length);
    if (!visit->head) {
        VEC_PUSH(&visit->heads, (struct fabric_head){.first = id});
        visit->head = &visit->heads.items[visit->heads.count - 1];
        memcpy(visit->head->name, subnet->name, sizeof subnet->name);
    }
    struct fabric_head *head = visit->head;
    head->topology = id;
    head->digest = digest;
    head->renewed = nanoseconds_on(CLOCK_REALTIME);
    return publish(
        visit,
        findings_of_topology(subnet->findings, fabric_head_seen(head), fabric, head->findings),
        err);
}

static enum intake_result intake_topology(struct intake *intake, struct store *store,
                                          const struct fabric_message *message, struct error *err)
{
    struct fabric *fabric = fabric_decode(message->bytes, message->length, err);
    if (!fabric)
        return INTAKE_REFUSED;
    struct visit visit = {intake, store, message};
    enum intake_result result = enter(&visit, fabric->time_ns, err);
    if (result == INTAKE_DONE &&
        (!visit.subnet->fabric || fabric_digest(fabric) != visit.head->digest))
        result = take_topology(&visit, fabric, err);
    else
        fabric_destroy(fabric);
    return leave(&visit, result);
}

/* Writes the topology in force again, so that it does not expire. */
static int renew_topology(struct visit *visit, struct error *err)
{
    struct fabric_head *head = visit->head;
    if (nanoseconds_on(CLOCK_REALTIME) - head->renewed < DAY)
        return 0;
    struct buffer bytes = {0};
    int result = archive_topology(visit->store, head->name, head->topology, &bytes, err);
    if (result == 0 && bytes.length) {
        archive_put_topology(visit->store, head->name, head->topology, bytes.data, bytes.length);
        head->renewed = nanoseconds_on(CLOCK_REALTIME);
    }
    free(bytes.data);
    return result;
}

static enum intake_result take_sweep(struct visit *visit, const struct fabric_sweep *sweep,
                                     struct error *err)
{
    struct subnet *subnet = visit->subnet;
    struct fabric_head *head = visit->head;
    struct span span = {head->latest.to, sweep->time_ns};
    if (!subnet->meter || span_length(span) > LONGEST_INTERVAL) {
        if (span.from &&
            traffic_close(visit->store, head->name, subnet->fabric, span.from, err) != 0)
            return INTAKE_NOT_STORED;
        fabric_meter_destroy(subnet->meter);
        subnet->meter = fabric_meter_create();
        span.from = span.to;
    }
    struct fabric_usage *usage = fabric_meter_update(subnet->meter, subnet->fabric, sweep);
    enum intake_result result = INTAKE_NOT_STORED;
    if ((!span_length(span) ||
         traffic_store(visit->store, head->name, subnet->fabric, usage, span, err) == 0) &&
        renew_topology(visit, err) == 0) {
        json_t *findings = findings_of_usage(subnet->findings, visit->intake->catalog, visit->store,
                                             subnet->fabric, usage, span, head->findings);
        head->latest = span;
        archive_put_sweep(visit->store, head->name, span.to, visit->message->bytes,
                          visit->message->length);
        result = publish(visit, findings, err);
    }
    free(usage);
    return result;
}

static enum intake_result intake_sweep(struct intake *intake, struct store *store,
                                       const struct fabric_message *message, struct error *err)
{
    struct fabric_sweep sweep = {0};
    struct visit visit = {intake, store, message};
    enum intake_result result =
        fabric_sweep_decode(message->bytes, message->length, &sweep, err) == 0
            ? enter(&visit, sweep.time_ns, err)
            : INTAKE_REFUSED;
    if (result == INTAKE_DONE && (!visit.subnet->fabric || sweep.topology != visit.head->digest)) {
        error_set(err, "the server does not have the topology of this sweep: send that first");
        result = INTAKE_NEEDS_TOPOLOGY;
    }
    if (result == INTAKE_DONE && sweep.time_ns > visit.head->latest.to)
        result = take_sweep(&visit, &sweep, err);
    free(sweep.readings.items);
    return leave(&visit, result);
}

enum intake_result intake_take(struct intake *intake, struct store *store,
                               const struct fabric_message *message, struct error *err)
{
    return fabric_message_is_sweep(message->bytes, message->length)
               ? intake_sweep(intake, store, message, err)
               : intake_topology(intake, store, message, err);
}
