/* The thresholds of --alert, on the counters of running jobs and of nodes with a service. */
#include "base/memory.h"
#include "base/setting_value.h"
#include "base/units.h"
#include "server/alerts/alerts.h"
#include "server/jobs/counters.h"

#include <stdlib.h>
#include <string.h>

#define USUAL_HOLD "5m"

struct threshold {
    const char *rule;
    const struct counter *counter;
    bool above;
    double value, seconds;
};

static bool is_in_bytes(const struct counter *counter)
{
    return strncmp(counter->unit, "bytes", 5) == 0;
}

static int parse_number(enum setting_type type, const char *text, double *number, struct error *err)
{
    struct setting_value value = {0};
    int result =
        setting_value_parse(&(struct setting){.name = "alert", .type = type}, text, &value, err);
    *number = value.number;
    free(value.text);
    return result;
}

static int parse_parts(char *text, struct threshold *threshold, struct error *err)
{
    threshold->above = text[strcspn(text, "<>")] == '>';
    const char *name = strsep(&text, "<>"), *value = strsep(&text, ":");
    if (!value)
        return error_set(err, "expected COUNTER>VALUE or COUNTER<VALUE, and maybe :TIME");
    if (!(threshold->counter = counter_find(name)))
        return error_set(err, "there is no counter \"%s\"; /api/v1/counters lists them", name);
    enum setting_type type = is_in_bytes(threshold->counter) ? SETTING_BYTES : SETTING_NUMBER;
    if (parse_number(type, value, &threshold->value, err) != 0)
        return -1;
    return parse_number(SETTING_SECONDS, text ? text : USUAL_HOLD, &threshold->seconds, err);
}

static int parse(const char *rule, struct threshold *threshold, struct error *err)
{
    char *text = xstrdup(rule);
    *threshold = (struct threshold){rule};
    int result = parse_parts(text, threshold, err);
    free(text);
    return result == 0 ? 0 : error_prefix(err, "--alert %s", rule);
}

static int validate(const struct settings *settings, struct error *err)
{
    struct names rules = {0};
    struct threshold threshold;
    int result = 0;
    setting_values(settings, "alert", &rules);
    for (size_t i = 0; result == 0 && i < rules.texts.count; i++)
        result = parse(rules.texts.items[i], &threshold, err);
    names_clear(&rules);
    return result;
}

static struct quantity show(const struct counter *counter, double value)
{
    if (strcmp(counter->unit, "share") == 0)
        return units_percent(value);
    if (strcmp(counter->unit, "bytes/s") == 0 ||
        (is_in_bytes(counter) && counter->divisor == AS_TOTAL))
        return units_byte_rate(value);
    if (is_in_bytes(counter))
        return units_bytes(value);
    struct quantity number;
    snprintf(number.text, sizeof number.text, "%.3g%s", value,
             counter->divisor == AS_TOTAL ? "/s" : " cores");
    return number;
}

/* What was not measured is NaN, which is neither above nor below anything. */
static void check_one(struct alert_check *check, const struct threshold *threshold,
                      const struct job *job)
{
    const struct counter *counter = threshold->counter;
    if (job->state != JOB_RUNNING || job->is_node != (counter_scope(counter) == SCOPE_NODE))
        return;
    double value = counter_value(counter, &job->now, true);
    if (!(threshold->above ? value > threshold->value : value < threshold->value))
        return;
    struct alert alert = {threshold->rule, job->is_node ? job->origin->key : job->id,
                          job->is_node ? NULL : job,
                          (int64_t)(fmin(threshold->seconds, 1e9) * 1e9)};
    alert_raise(check, alert, "%s %s%s%s: %s is %s, %s %s.", job->is_node ? "Node" : "Job",
                job->is_node ? job->origin->key : job_title(job), job->is_node ? "" : " of ",
                job->origin->owner, counter->title, show(counter, value).text,
                threshold->above ? "above" : "below", show(counter, threshold->value).text);
}

static void check_all(struct server *server, struct alert_check *check)
{
    struct names rules = {0};
    setting_values(server->settings, "alert", &rules);
    VEC_FOR (rule, &rules.texts) {
        struct threshold threshold;
        if (parse(*rule, &threshold, NULL) != 0 || !threshold.counter)
            continue;
        catalog_lock(&server->catalog);
        VEC_FOR (job, &server->catalog.jobs)
            check_one(check, &threshold, *job);
        catalog_unlock(&server->catalog);
    }
    names_clear(&rules);
}

const struct alert_rule alert_thresholds = {check_all, validate};
