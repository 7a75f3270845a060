/* The rules run without the join, which is made only for the links that they find congested. */
#include "server/fabric/findings.h"

#include "base/memory.h"
#include "base/nanoseconds.h"
#include "server/fabric/documents.h"
#include "server/fabric/estimate.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_OF_A_KIND = 200,

    /* After a join that took over a second, the next waits this many times as long. */
    REST_PER_JOIN = 10,
};

struct findings_keeper {
    struct fabric_rules *rules;
    json_t *names; /* by GUID, of every node seen, since a link that is down may have lost one */
    int64_t rest_until;
};

struct findings_keeper *findings_keeper_create(const struct fabric_thresholds *thresholds)
{
    struct findings_keeper *keeper = xcalloc(1, sizeof *keeper);
    keeper->rules = fabric_rules_create(thresholds);
    keeper->names = json_object();
    return keeper;
}

void findings_keeper_destroy(struct findings_keeper *keeper)
{
    if (!keeper)
        return;
    fabric_rules_destroy(keeper->rules);
    json_decref(keeper->names);
    free(keeper);
}

static json_t *named_end(const struct findings_keeper *keeper, const struct fabric *fabric,
                         struct port_id id)
{
    uint32_t node = fabric_node_by_guid(fabric, id.guid);
    if (node != INDEX_NONE)
        return end_json(id, node_name_json(fabric, node));
    json_t *name = json_object_get(keeper->names, fabric_guid_text(id.guid).text);
    return end_json(id, name ? json_copy(name) : json_out_text(fabric_guid_text(id.guid).text));
}

static json_t *finding_json(const struct findings_keeper *keeper, const struct fabric *fabric,
                            const struct fabric_finding *finding)
{
    struct port_id a = {finding->guid[0], finding->port[0]},
                   b = {finding->guid[1], finding->port[1]};
    json_t *object = json_object();
    json_put_text(object, "code", fabric_finding_code(finding->kind));
    json_put_text(object, "link", link_id_between(a, b).text);
    json_object_set_new(object, "a", named_end(keeper, fabric, a));
    json_object_set_new(object, "b", named_end(keeper, fabric, b));
    json_put_text(object, "text", finding->text);
    json_put_number(object, "value", finding->value);
    json_put_null(object, "job");
    return object;
}

static json_t *check(struct findings_keeper *keeper, int64_t time, const struct fabric *fabric,
                     const struct fabric_usage *usage)
{
    fabric_findings found = {0};
    fabric_rules_check(keeper->rules, time, fabric, usage, NULL, &found);
    json_t *list = json_array();
    for (size_t i = 0; i < found.count; i++)
        if (i < MOST_OF_A_KIND || found.items[i - MOST_OF_A_KIND].kind != found.items[i].kind)
            json_array_append_new(list, finding_json(keeper, fabric, &found.items[i]));
    fabric_findings_clear(&found);
    return list;
}

/* The linked port that sends too much, if the finding is of congestion. */
static uint32_t congested_port(const struct fabric *fabric, const json_t *finding)
{
    const char *code, *guid_text;
    uint64_t guid;
    int number;
    if (json_unpack((json_t *)finding, "{s:s, s:{s:s, s:i}}", "code", &code, "a", "guid",
                    &guid_text, "port", &number) != 0 ||
        strcmp(code, fabric_finding_code(FINDING_LINK_CONGESTED)) != 0 ||
        !guid_parse(guid_text, &guid))
        return INDEX_NONE;
    return linked_port(fabric, (struct port_id){guid, (unsigned)number});
}

json_t *findings_of_topology(struct findings_keeper *keeper, int64_t time,
                             const struct fabric *fabric, const json_t *before)
{
    for (uint32_t node = 0; node < fabric->nodes.count; node++)
        json_object_set_new(keeper->names, fabric_guid_text(fabric->nodes.items[node].guid).text,
                            node_name_json(fabric, node));
    json_t *list = check(keeper, time, fabric, NULL);
    for (size_t i = 0; i < json_array_size(before); i++)
        if (congested_port(fabric, json_array_get(before, i)) != INDEX_NONE)
            json_array_append(list, json_array_get(before, i));
    return list;
}

struct congestion {
    VEC(uint32_t) ports;
    VEC(json_t *) findings;
};

static void blame(const struct congestion *congestion, const struct estimate *estimate,
                  const struct fabric_usage *usage)
{
    const struct fabric_join *join = estimate->join;
    for (size_t i = 0; i < congestion->ports.count; i++) {
        uint32_t port = congestion->ports.items[i];
        uint32_t cause = fabric_join_cause(join, port);
        if (cause == INDEX_NONE)
            continue;
        const struct fabric_share *heaviest = &join->shares[join->first[port]];
        double measured = fabric_usage_sent(estimate->fabric, usage, port);
        json_t *job = job_json_brief(estimate->jobs.items[cause]);
        json_put_number(job, "rate", heaviest->rate);
        json_put_number(job, "share", estimate_share(estimate, *heaviest, measured));
        json_object_set_new(congestion->findings.items[i], "job", job);
    }
}

static void blame_as_before(const struct congestion *congestion, const struct fabric *fabric,
                            const json_t *before)
{
    for (size_t old = 0; old < json_array_size(before); old++) {
        const json_t *finding = json_array_get(before, old);
        uint32_t port = congested_port(fabric, finding);
        for (size_t i = 0; i < congestion->ports.count; i++)
            if (congestion->ports.items[i] == port)
                json_object_set(congestion->findings.items[i], "job",
                                json_object_get(finding, "job"));
    }
}

json_t *findings_of_usage(struct findings_keeper *keeper, struct catalog *catalog,
                          struct store *store, const struct fabric *fabric,
                          const struct fabric_usage *usage, struct span span, const json_t *before)
{
    json_t *list = check(keeper, span.to, fabric, usage);
    struct congestion congestion = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        uint32_t port = congested_port(fabric, json_array_get(list, i));
        if (port != INDEX_NONE) {
            VEC_PUSH(&congestion.ports, port);
            VEC_PUSH(&congestion.findings, json_array_get(list, i));
        }
    }
    int64_t began = nanoseconds_on(CLOCK_REALTIME);
    struct estimate *estimate = congestion.ports.count && began >= keeper->rest_until
                                    ? estimate_create(catalog, store, fabric, span, NULL)
                                    : NULL;
    if (estimate && estimate_read_ports(estimate, store, congestion.ports.items,
                                        congestion.ports.count, NULL) == 0)
        blame(&congestion, estimate, usage);
    else
        blame_as_before(&congestion, fabric, before);
    int64_t took = nanoseconds_on(CLOCK_REALTIME) - began;
    if (estimate && took > SECOND)
        keeper->rest_until = began + REST_PER_JOIN * took;
    estimate_destroy(estimate);
    free(congestion.ports.items);
    free(congestion.findings.items);
    return list;
}

static bool same_member(const json_t *a, const json_t *b, const char *key)
{
    const json_t *left = json_object_get(a, key), *right = json_object_get(b, key);
    return left == right || json_equal(left, right);
}

bool findings_alike(const json_t *a, const json_t *b)
{
    size_t count = json_array_size(a);
    bool alike = count == json_array_size(b);
    for (size_t i = 0; alike && i < count; i++) {
        const json_t *one = json_array_get(a, i);
        alike = false;
        for (size_t j = 0; !alike && j < count; j++) {
            const json_t *other = json_array_get(b, (i + j) % count);
            alike = same_member(one, other, "link") && same_member(one, other, "code") &&
                    same_member(json_object_get(one, "job"), json_object_get(other, "job"), "id");
        }
    }
    return alike;
}
