/* Applies the rules to each sweep, and prints what is new. */
#include "cli/fabric/journal.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "fabric/json.h"

#include <math.h>
#include <stdlib.h>

struct journal {
    bool json;
    struct fabric_meter *meter;
    struct fabric_rules *rules;
    fabric_changes changes;
    fabric_findings standing;
    size_t sweeps, silent;
};

struct journal *journal_create(bool json)
{
    struct journal *journal = xcalloc(1, sizeof *journal);
    *journal = (struct journal){json, fabric_meter_create(),
                                fabric_rules_create(&fabric_default_thresholds)};
    return journal;
}

void journal_destroy(struct journal *journal)
{
    fabric_meter_destroy(journal->meter);
    fabric_rules_destroy(journal->rules);
    fabric_changes_clear(&journal->changes);
    fabric_findings_clear(&journal->standing);
    free(journal);
}

void journal_topology(struct journal *journal, const struct fabric *before,
                      const struct fabric *after)
{
    if (before)
        fabric_compare(before, after, &journal->changes);
}

/* One line an event, unwrapped, as a log wants it. */
static void print_event(int64_t time_ns, const char *word, const char *code, const char *text)
{
    char *safe = text_safe(text);
    printf("%s  %s %s: %s\n", units_date(time_ns).text, word, code, safe);
    free(safe);
}

/* Prints the findings of `these` that `others` lacks. */
static void print_missing(int64_t time_ns, const char *word, const fabric_findings *these,
                          const fabric_findings *others)
{
    struct index known = {0};
    VEC_FOR (other, others)
        index_add(&known, other->guid[0], other->kind << 8 | other->port[0], NULL);
    VEC_FOR (own, these)
        if (index_find(&known, own->guid[0], own->kind << 8 | own->port[0]) == INDEX_NONE)
            print_event(time_ns, word, fabric_finding_code(own->kind), own->text);
    index_clear(&known);
}

static void print_text(const struct journal *journal, const struct fabric_sweep *sweep,
                       size_t silent, const fabric_findings *findings)
{
    if (!journal->sweeps || silent != journal->silent)
        printf("%s  swept %s ports in %s; %zu did not answer\n", units_date(sweep->time_ns).text,
               units_exact(sweep->readings.count).text, units_seconds(sweep->seconds).text, silent);
    VEC_FOR (change, &journal->changes)
        print_event(sweep->time_ns, "change", fabric_change_code(change->kind), change->text);
    print_missing(sweep->time_ns, "ended", &journal->standing, findings);
    print_missing(sweep->time_ns, "began", findings, &journal->standing);
}

static void put_states(json_t *document, const struct fabric *fabric,
                       const struct fabric_usage *usage)
{
    json_t *array = json_put_array(document, "odd_counters");
    for (uint32_t port = 0; port < usage->count; port++) {
        for (int counter = 0; counter < FABRIC_COUNTERS; counter++) {
            enum fabric_state state = usage->ports[port].states[counter];
            if (state == STATE_NOT_MEASURED || state == STATE_COUNTED)
                continue;
            json_t *object = fabric_port_json(fabric, port);
            json_put_text(object, "counter", fabric_counters[counter].key);
            json_put_text(object, "state", fabric_state_name(state));
            json_array_append_new(array, object);
        }
    }
}

static void print_json(const struct journal *journal, const struct fabric *fabric,
                       const struct fabric_sweep *sweep, const struct fabric_usage *usage,
                       size_t silent, const fabric_findings *findings)
{
    json_t *document = json_out_document();
    json_put_number(document, "time", (double)sweep->time_ns / 1e9);
    json_put_number(document, "seconds", sweep->seconds);
    json_put_count(document, "ports", sweep->readings.count);
    json_put_count(document, "unanswered", silent);
    put_states(document, fabric, usage);
    json_object_set_new(document, "changes", fabric_changes_json(&journal->changes));
    json_object_set_new(document, "findings", fabric_findings_json(findings));
    json_dumpf(document, stdout, JSON_COMPACT);
    putchar('\n');
    json_decref(document);
}

bool journal_sweep(struct journal *journal, const struct fabric *fabric,
                   const struct fabric_sweep *sweep)
{
    struct fabric_usage *usage = fabric_meter_update(journal->meter, fabric, sweep);
    fabric_findings findings = {0};
    fabric_rules_check(journal->rules, sweep->time_ns, fabric, usage, NULL, &findings);
    size_t silent = 0;
    VEC_FOR (reading, &sweep->readings)
        silent += !reading->present;
    if (journal->json)
        print_json(journal, fabric, sweep, usage, silent, &findings);
    else
        print_text(journal, sweep, silent, &findings);
    bool hint = journal->sweeps && silent != journal->silent;
    for (size_t port = 0; port < usage->count; port++)
        hint |= usage->ports[port].rises[COUNTER_LINK_DOWNED] > 0;
    free(usage);
    fabric_changes_clear(&journal->changes);
    fabric_findings_clear(&journal->standing);
    journal->standing = findings;
    journal->silent = silent;
    journal->sweeps++;
    return hint;
}
