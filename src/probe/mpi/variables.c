/* Samples the MPI library's performance variables. */
#include "probe/mpi/variables.h"

#include "probe/core/pool.h"
#include "probe/mpi/inner.h"
#include "probe/mpi/tool.h"
#include "record/live_samples.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    READINGS_A_SECOND = 200,
    COST_SHARE = 500, /* readings take at most one part in this many of the time */
    LONGEST_PATTERN = 128,
};

struct sampled {
    struct sampled *next;
    struct tool_variable variable;
    struct live_variable *live;
};

static const struct live_header *owner; /* NULL unless something is being watched */
static struct sampled *all;
static uint64_t due, period;
static uint32_t busy;

static bool is_sampled(const char *name)
{
    for (const struct sampled *each = all; each; each = each->next)
        if (strcmp(each->variable.name, name) == 0)
            return true;
    return false;
}

static bool add(const struct tool_variable *variable, int ranks)
{
    struct sampled *sampled = pool_take(sizeof *sampled);
    if (!sampled)
        return false;
    sampled->variable = *variable;
    if (!tool_open(&sampled->variable))
        return false;
    uint32_t peers = variable->on_world && sampled->variable.count == ranks ? (uint32_t)ranks : 0;
    struct live_variable *live = segment_add(sizeof *live + peers * sizeof *live->by_peer);
    if (!live)
        return false;
    live->peers = peers;
    segment_copy_text(live->kind, sizeof live->kind, variable->kind);
    segment_copy_text(live->name, sizeof live->name, variable->name);
    segment_copy_text(live->description, sizeof live->description, variable->description);
    segment_publish(&live->record, LIVE_VARIABLE);
    sampled->live = live;
    sampled->next = all;
    all = sampled;
    return true;
}

static void add_matching(const char *pattern, int ranks)
{
    bool found = false;
    for (int i = 0, count = tool_count(); i < count; i++) {
        struct tool_variable variable;
        if (tool_describe(i, &variable) && fnmatch(pattern, variable.name, 0) == 0)
            found |= is_sampled(variable.name) || add(&variable, ranks);
    }
    char why[LONGEST_PATTERN + 32];
    snprintf(why, sizeof why, "%s is not reported by this MPI", pattern);
    if (!found)
        segment_gap(&found, "mpi_variables", why);
}

static void note(struct live_reading *reading, double value)
{
    double peak;
    __atomic_load(&reading->peak, &peak, __ATOMIC_RELAXED);
    __atomic_store(&reading->latest, &value, __ATOMIC_RELAXED);
    if (value > peak)
        __atomic_store(&reading->peak, &value, __ATOMIC_RELAXED);
}

static void read_all(void)
{
    uint64_t began = probe_now();
    for (struct sampled *each = all; each; each = each->next) {
        if (!tool_read(&each->variable))
            continue;
        double total = 0;
        for (int i = 0; i < each->variable.count; i++) {
            double value = tool_value(&each->variable, i);
            total += value;
            if (each->live->peers)
                note(&each->live->by_peer[i], value);
        }
        note(&each->live->total, total);
        __atomic_store_n(&each->live->readings, each->live->readings + 1, __ATOMIC_RELEASE);
    }
    /* Capped, since the thread may have lost its CPU meanwhile. */
    uint64_t pause = (probe_now() - began) * COST_SHARE;
    uint64_t longest = period * READINGS_A_SECOND;
    due = began + (pause < period ? period : pause < longest ? pause : longest);
}

bool variables_start(void)
{
    const char *patterns = getenv("SONDE_MPI_VARIABLES");
    const char *messages = getenv("SONDE_COLLECTIVE_MESSAGES");
    bool wants_messages = messages && strcmp(messages, "1") == 0;
    int ranks = 0;
    if (owner || !((patterns && *patterns) || wants_messages) ||
        library.Comm_size(library.abi.comm_world, &ranks) != 0)
        return false;
    tool_start();
    bool follows_messages = wants_messages && inner_start(ranks);
    for (const char *at = patterns; at && *at; at += *at == ',') {
        char pattern[LONGEST_PATTERN];
        size_t length = strcspn(at, ",");
        snprintf(pattern, sizeof pattern, "%.*s", (int)length, at);
        if (length)
            add_matching(pattern, ranks);
        at += length;
    }
    period = probe_ticks_per_second() / READINGS_A_SECOND;
    if (follows_messages || all)
        owner = probe_process->segment;
    return true;
}

void variables_stop(void)
{
    if (owner != probe_process->segment || __atomic_exchange_n(&busy, 1, __ATOMIC_ACQUIRE))
        return;
    inner_before(NULL);
    read_all();
}

bool variables_watch(enum function_id function)
{
    enum call_family family = functions[function].family;
    return owner && family != FAMILY_STARTUP && family != FAMILY_OTHER &&
           strncmp(functions[function].name, "MPI_", strlen("MPI_")) == 0;
}

void variables_before(enum function_id function)
{
    if (owner != probe_process->segment || (probe_self && probe_self->mpi_frame) ||
        __atomic_exchange_n(&busy, 1, __ATOMIC_ACQUIRE))
        return;
    int saved = errno;
    inner_before(&functions[function]);
    if (all && probe_now() >= due)
        read_all();
    errno = saved;
    __atomic_store_n(&busy, 0, __ATOMIC_RELEASE);
}
