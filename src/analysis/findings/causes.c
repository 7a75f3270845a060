/* Keeps a symptom from outranking its cause with the cause's own seconds. */
#include "analysis/findings/causes.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool may_cause(const struct finding *cause, const struct finding *symptom)
{
    if (cause == symptom || !(cause->seconds > 0))
        return false;
    size_t length = strlen(cause->code);
    for (const char *at = symptom->follows; at && *at; at += strspn(at, " ")) {
        size_t word = strcspn(at, " ");
        if (word == length && strncmp(at, cause->code, length) == 0)
            return true;
        at += word;
    }
    return false;
}

/* A symptom stands alone only if what its causes leave over is more than the largest of them. */
static void settle(const struct findings *findings, struct finding *symptom)
{
    const struct finding *largest = NULL;
    double covered = 0;
    unsigned depth = 0;
    VEC_FOR (cause, &findings->list) {
        if (!may_cause(cause, symptom))
            continue;
        covered += cause->cause ? 0 : cause->seconds;
        depth = cause->depth >= depth ? cause->depth + 1 : depth;
        if (!largest || cause->seconds > largest->seconds ||
            (cause->seconds == largest->seconds && cause->depth < largest->depth))
            largest = cause;
    }
    if (!largest || isnan(symptom->seconds))
        return;
    covered = fmax(covered, largest->seconds);
    if (symptom->seconds - covered > largest->seconds) {
        symptom->seconds -= covered;
        return;
    }
    symptom->seconds = fmin(symptom->seconds, largest->seconds);
    symptom->cause = largest->code;
    symptom->depth = depth;
}

static bool awaits_cause(const struct findings *findings, const bool *settled, size_t symptom)
{
    for (size_t i = 0; i < findings->list.count; i++)
        if (!settled[i] && may_cause(&findings->list.items[i], &findings->list.items[symptom]))
            return true;
    return false;
}

/* Causes are settled before their symptoms. Findings that name each other are left as they are. */
void findings_link_causes(struct findings *findings)
{
    bool *settled = xcalloc(findings->list.count, sizeof *settled);
    for (bool more = true; more;) {
        more = false;
        for (size_t i = 0; i < findings->list.count; i++) {
            if (settled[i] || awaits_cause(findings, settled, i))
                continue;
            settle(findings, &findings->list.items[i]);
            settled[i] = more = true;
        }
    }
    free(settled);
}
