/* The rules for links that are down, flapping, faulty, congested or slow. */
#include "fabric/rules.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/units.h"
#include "fabric/past.h"

#include <math.h>
#include <stdlib.h>

enum {
    FEWEST_SIBLINGS = 3 /* faster links that make one look slow; and that many for each other */
};

const struct fabric_thresholds fabric_default_thresholds = {
    .load = 0.8, .wait_rate = 1e7, .errors = 5, .flaps = 3, .window = 600, .forget_down = 86400};

struct fabric_rules {
    struct fabric_thresholds limits;
    struct fabric_past past;
};

struct check {
    const struct fabric_thresholds *limits;
    int64_t time_ns;
    const struct fabric *fabric;
    const struct fabric_usage *usage;
    const struct fabric_join *join;
    fabric_findings *findings;
    struct buffer text; /* of the finding at hand */
};

const char *fabric_finding_code(enum fabric_finding_kind kind)
{
    static const char *const codes[] = {"link-down", "link-flapping", "link-errors",
                                        "link-congested", "link-slow"};
    return codes[kind];
}

void fabric_findings_clear(fabric_findings *findings)
{
    VEC_FOR (finding, findings) {
        free(finding->job);
        free(finding->text);
    }
    free(findings->items);
    *findings = (fabric_findings){0};
}

struct fabric_rules *fabric_rules_create(const struct fabric_thresholds *thresholds)
{
    struct fabric_rules *rules = xcalloc(1, sizeof *rules);
    rules->limits = *thresholds;
    return rules;
}

void fabric_rules_destroy(struct fabric_rules *rules)
{
    if (!rules)
        return;
    fabric_past_clear(&rules->past);
    free(rules);
}

static void say_end(struct check *check, const char *before, const struct link_past *link, int end)
{
    struct fabric_guid_text guid = fabric_guid_text(link->guid[end]);
    buffer_printf(&check->text, "%s%s port %d", before,
                  *link->names[end] ? link->names[end] : guid.text, link->port[end]);
}

static void say_link(struct check *check, const struct link_past *link)
{
    say_end(check, "The link between ", link, 0);
    say_end(check, " and ", link, 1);
}

static void add(struct check *check, enum fabric_finding_kind kind, const struct link_past *link,
                int end, double value, const char *job)
{
    VEC_PUSH(check->findings, (struct fabric_finding){kind,
                                                      {link->guid[end], link->guid[!end]},
                                                      {link->port[end], link->port[!end]},
                                                      value,
                                                      job ? xstrdup(job) : NULL,
                                                      buffer_take(&check->text)});
}

static void check_down(struct check *check, const struct link_past *link)
{
    double seconds = ((double)check->time_ns - (double)link->down_since) / 1e9;
    if (!link->down || seconds > check->limits->forget_down)
        return;
    say_link(check, link);
    buffer_printf(&check->text, " %s since %s.",
                  link->silent ? "is up, but its far end has not answered" : "has been down",
                  units_date(link->down_since).text);
    add(check, FINDING_LINK_DOWN, link, 0, seconds, NULL);
}

/* Both ends and the discoveries may each have seen the same fall. */
static void check_flapping(struct check *check, const struct link_past *link)
{
    double falls = fmax(link_past_sum(link, 0, PAST_SEEN_DOWN),
                        fmax(link_past_sum(link, 0, COUNTER_LINK_DOWNED),
                             link_past_sum(link, 1, COUNTER_LINK_DOWNED)));
    if (falls == 0 || falls < check->limits->flaps)
        return;
    say_link(check, link);
    buffer_printf(&check->text,
                  " is flapping: it went down %.0f times within %s. Reseat or "
                  "replace its cable.",
                  falls, units_duration(check->limits->window).text);
    add(check, FINDING_LINK_FLAPPING, link, 0, falls, NULL);
}

static void check_errors(struct check *check, const struct link_past *link, int end)
{
    double sums[FABRIC_COUNTERS] = {0}, all = 0;
    for (int counter = 0; link->events.count && counter < FABRIC_COUNTERS; counter++)
        if (fabric_counters[counter].fault)
            all += sums[counter] = link_past_sum(link, end, counter);
    bool rising = all > 0 && all >= check->limits->errors;
    if (!rising && !link->saturated[end])
        return;
    say_link(check, link);
    say_end(check, rising ? " has rising errors: " : " has had many errors, at ", link, end);
    const char *before = " counted ";
    for (int counter = 0; rising && counter < FABRIC_COUNTERS; counter++) {
        if (sums[counter] == 0)
            continue;
        buffer_printf(&check->text, "%s%s %s", before, units_count(sums[counter]).text,
                      fabric_counters[counter].words);
        before = ", ";
    }
    if (rising)
        buffer_printf(&check->text, " within %s", units_duration(check->limits->window).text);
    for (int counter = 0; counter < FABRIC_COUNTERS; counter++)
        if (link->saturated[end] >> counter & 1)
            buffer_printf(&check->text, ". Its counter of %s is saturated, and hides any more",
                          fabric_counters[counter].words);
    buffer_printf(&check->text, ".");
    add(check, FINDING_LINK_ERRORS, link, end, all, NULL);
}

/* Returns the name of the job that sends most out of the port, or NULL. */
static const char *say_jobs(struct check *check, uint32_t port, double sent)
{
    const struct fabric_join *join = check->join;
    if (!join)
        return NULL;
    uint32_t jobs = join->first[port + 1] - join->first[port];
    if (!jobs) {
        buffer_printf(&check->text, " No known job uses it.");
        return NULL;
    }
    const struct fabric_share *share = &join->shares[join->first[port]];
    const char *name = join->jobs[fabric_join_cause(join, port)].name;
    if (jobs == 1)
        buffer_printf(&check->text, " The only known job on it is %s", name);
    else
        buffer_printf(&check->text, " The heaviest of %u known jobs on it is %s", jobs, name);
    buffer_printf(&check->text, ", with an estimated %s.", units_byte_rate(share->rate).text);
    double unexplained = fabric_join_unexplained(join, port, sent);
    if (unexplained >= 0.1)
        buffer_printf(&check->text, " No known job explains %s of the traffic.",
                      units_percent(unexplained).text);
    return name;
}

static void check_congestion(struct check *check, const struct link_past *link, int end)
{
    const struct fabric_link *now = &check->fabric->links.items[link->link];
    uint32_t port = now->ends[end];
    double sent = fabric_usage_sent(check->fabric, check->usage, port);
    double load = fabric_usage_load(check->fabric, check->usage, port);
    double waits = fabric_usage_rate(&check->usage->ports[port], COUNTER_WAIT);
    if (!(load >= check->limits->load) && !(waits >= check->limits->wait_rate))
        return;
    say_end(check, "The link from ", link, end);
    say_end(check, " to ", link, !end);
    buffer_printf(&check->text, " is congested.");
    if (!isnan(load))
        buffer_printf(&check->text, " It carries %s, %s of its %s.", units_byte_rate(sent).text,
                      units_percent(load).text, fabric_rate_text(now->rate).text);
    if (waits > 0)
        buffer_printf(&check->text, " The sender waits %s ticks a second.",
                      units_count(round(waits)).text);
    const char *job = say_jobs(check, port, sent);
    add(check, FINDING_LINK_CONGESTED, link, end, load, job);
}

/* The least rate of a switch's faster links to the same kind of node, if those are most of them. */
static struct fabric_rate sibling_rate(const struct fabric *fabric, uint32_t at)
{
    const struct fabric_port *ports = fabric->ports.items;
    const struct fabric_node *node = fabric_port_node(fabric, at);
    const struct fabric_node *peer = fabric_port_node(fabric, ports[at].peer);
    double own = fabric_rate_bytes(fabric->links.items[ports[at].link].rate);
    struct fabric_rate least = {0};
    int faster = 0, others = 0;
    for (uint32_t port = node->first_port; port < node->first_port + node->port_count; port++) {
        if (ports[port].peer == INDEX_NONE ||
            fabric_port_node(fabric, ports[port].peer)->kind != peer->kind)
            continue;
        struct fabric_rate rate = fabric->links.items[ports[port].link].rate;
        bool is_faster = fabric_rate_bytes(rate) > own;
        faster += is_faster;
        others += !is_faster;
        if (is_faster && !(fabric_rate_bytes(least) < fabric_rate_bytes(rate)))
            least = rate;
    }
    return faster >= FEWEST_SIBLINGS * others ? least : (struct fabric_rate){0};
}

static bool report_slow(struct check *check, const struct link_past *link,
                        struct fabric_rate proper, const char *reason)
{
    struct fabric_rate rate = check->fabric->links.items[link->link].rate;
    double share = fabric_rate_bytes(rate) / fabric_rate_bytes(proper);
    if (!(share < 1))
        return false;
    say_link(check, link);
    buffer_printf(&check->text, " runs at %s, but %s %s.", fabric_rate_text(rate).text, reason,
                  fabric_rate_text(proper).text);
    add(check, FINDING_LINK_SLOW, link, 0, share, NULL);
    return true;
}

static void check_slow(struct check *check, const struct link_past *link)
{
    const struct fabric *fabric = check->fabric;
    const struct fabric_link *now = &fabric->links.items[link->link];
    const struct fabric_port *a = &fabric->ports.items[now->ends[0]];
    const struct fabric_port *b = &fabric->ports.items[now->ends[1]];
    enum fabric_kind near = fabric->nodes.items[a->node].kind;
    enum fabric_kind far = fabric->nodes.items[b->node].kind;
    bool able = fabric_rate_bytes(a->best) > 0 && fabric_rate_bytes(b->best) > 0;
    if (near == FABRIC_AGGREGATOR || far == FABRIC_AGGREGATOR ||
        report_slow(check, link, link->fastest, "it has run at") ||
        (able && report_slow(check, link, fabric_rate_common(a->best, b->best),
                             "both ends are enabled for")))
        return;
    /* An adapter that runs as fast as it can is only older than its neighbours. */
    if (able && near != far && now->rate.width > 1)
        return;
    for (int end = 0; end < 2; end++)
        if (report_slow(check, link, sibling_rate(fabric, now->ends[end]),
                        "most like it on that switch run at"))
            return;
}

static int compare_findings(const void *left, const void *right)
{
    const struct fabric_finding *a = left, *b = right;
    double x = isnan(a->value) ? 0 : a->value, y = isnan(b->value) ? 0 : b->value;
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    if (x != y)
        return a->kind == FINDING_LINK_SLOW ? COMPARE(x, y) : COMPARE(y, x);
    return a->guid[0] != b->guid[0] ? COMPARE(a->guid[0], b->guid[0])
                                    : COMPARE(a->port[0], b->port[0]);
}

void fabric_rules_check(struct fabric_rules *rules, int64_t time_ns, const struct fabric *fabric,
                        const struct fabric_usage *usage, const struct fabric_join *join,
                        fabric_findings *findings)
{
    int64_t window = (int64_t)(rules->limits.window * 1e9);
    fabric_past_update(&rules->past, time_ns, time_ns > window ? time_ns - window : 0, fabric,
                       usage);
    struct check check = {&rules->limits, time_ns, fabric, usage, join, findings};
    size_t first = findings->count;
    VEC_FOR (link, &rules->past.links) {
        check_down(&check, link);
        check_flapping(&check, link);
        if (link->link == INDEX_NONE)
            continue;
        for (int end = 0; end < 2; end++) {
            check_errors(&check, link, end);
            if (usage)
                check_congestion(&check, link, end);
        }
        check_slow(&check, link);
    }
    if (findings->count > first)
        vec_sort(findings->items + first, findings->count - first, sizeof *findings->items,
                 compare_findings);
}
