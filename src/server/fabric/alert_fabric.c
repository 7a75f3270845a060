/* Raises an alert for each finding about a link, and for a fabric that is no longer swept. */
#include "base/memory.h"
#include "base/nanoseconds.h"
#include "base/units.h"
#include "server/alerts/alerts.h"
#include "server/fabric/service.h"

#include <stdlib.h>
#include <string.h>

static void raise_finding(struct server *server, struct alert_check *check, const char *fabric,
                          const json_t *finding)
{
    const json_t *end = json_object_get(finding, "a"), *blamed = json_object_get(finding, "job");
    const char *code = member_text(finding, "code"), *text = member_text(finding, "text");
    bool congested = strcmp(code, fabric_finding_code(FINDING_LINK_CONGESTED)) == 0;
    int64_t hold = congested ? setting_ns(server->settings, "alert-congested") : 0;
    if (congested && !hold)
        return;
    char *rule = xformat("fabric_%s", code + strcspn(code, "-") + !!strchr(code, '-'));
    char *subject = xformat("%s %s:%d", fabric, member_text(end, "guid"),
                            (int)json_integer_value(json_object_get(end, "port")));
    struct alert alert = {rule, subject, .hold = hold};
    uint64_t number;
    catalog_lock(&server->catalog);
    if (job_parse_id(member_text(blamed, "id"), &number))
        alert.job = catalog_find(&server->catalog, number);
    if (alert.job)
        alert_raise(check, alert,
                    "%s The heaviest known job on it is %s of %s, with an estimated %s.", text,
                    alert.job->name, alert.job->origin->owner,
                    units_byte_rate(json_number_value(json_object_get(blamed, "rate"))).text);
    else
        alert_raise(check, alert, "%s", text);
    catalog_unlock(&server->catalog);
    free(rule);
    free(subject);
}

static void check_fabrics(struct server *server, struct alert_check *check)
{
    struct fabric_service *service = fabric_service(server);
    fabric_heads heads = {0};
    pthread_mutex_lock(&service->lock);
    VEC_FOR (live, &service->live) {
        VEC_PUSH(&heads, live->head);
        json_incref(live->head.findings);
    }
    pthread_mutex_unlock(&service->lock);

    VEC_FOR (head, &heads) {
        int64_t seen = fabric_head_seen(head);
        if (span_seconds((struct span){seen, nanoseconds_on(CLOCK_REALTIME)}) >
            service->thresholds.forget_down)
            continue;
        if (fabric_is_silent(head))
            alert_raise(
                check, (struct alert){"fabric_silent", head->name},
                "The fabric \"%s\" has not been swept since %s. Is sonde fabric watch running?",
                head->name, units_date(seen).text);
        for (size_t i = 0; i < json_array_size(head->findings); i++)
            raise_finding(server, check, head->name, json_array_get(head->findings, i));
    }
    fabric_heads_clear(&heads);
}

const struct alert_rule alert_fabric = {check_fabrics};
