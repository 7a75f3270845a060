/* Which run this is: its command, its size, and what was selected from it. */
#include "base/buffer.h"
#include "base/memory.h"
#include "report/render.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LABEL_WIDTH = 12,
    LISTED_HOSTS = 4,
    COMMAND_WIDTH = 3 * (TEXT_COLUMNS - LABEL_WIDTH),
};

static const char *command_of(const struct profile *profile)
{
    const char *command = profile_fact(profile, "command");
    if (command)
        return command;
    return profile->step ? profile->step->command : "";
}

static const char *state_of(const struct profile *profile)
{
    if (profile->running)
        return "running";
    return profile->complete ? "finished" : "incomplete";
}

static bool selects_time(const struct profile *profile)
{
    return profile->options.from > 0 || profile->options.to > 0;
}

/* "4 ranks on 1 node, 2.31 s" */
static char *describe_size(const struct profile *profile)
{
    struct buffer text = {0};
    buffer_printf(&text, "%s rank%s on %s node%s, %s",
                  units_exact((uint64_t)profile->rank_count).text, text_plural(profile->rank_count),
                  units_exact(profile->nodes.count).text, text_plural((double)profile->nodes.count),
                  units_duration(profile->step->seconds).text);
    if (profile->running)
        buffer_printf(&text, " so far, incomplete: still running");
    else if (!profile->complete)
        buffer_printf(&text, ", incomplete");
    return buffer_take(&text);
}

static char *describe_hosts(const struct profile *profile)
{
    struct buffer text = {0};
    for (size_t i = 0; i < profile->nodes.count && i < LISTED_HOSTS; i++)
        buffer_printf(&text, "%s%s", i ? ", " : "", profile->nodes.items[i].host);
    if (profile->nodes.count > LISTED_HOSTS)
        buffer_printf(&text, " and %zu more", profile->nodes.count - LISTED_HOSTS);
    return buffer_take(&text);
}

/* An imported trace may have only times from its start. */
static bool has_date(const struct profile *profile)
{
    VEC_FOR (gap, &profile->gaps)
        if (strcmp(gap->what, "start time") == 0)
            return false;
    return true;
}

static void add_failure(const struct profile *profile, struct buffer *text)
{
    const char *status = profile_fact(profile, "exit_status");
    if (status && strcmp(status, "0") != 0)
        buffer_printf(text, "; exit status %s", status);
}

static char *describe_start(const struct profile *profile)
{
    struct buffer text = {0};
    const char *user = profile_fact(profile, "user");
    const char *job = profile_fact(profile, "job_id");
    const char *scheduler = profile_fact(profile, "scheduler");
    buffer_printf(&text, "%s",
                  has_date(profile) ? units_date(profile->step->started).text : "date unknown");
    if (user && *user)
        buffer_printf(&text, ", by %s", user);
    if (job && *job)
        buffer_printf(&text, ", %s job %s", scheduler ? scheduler : "batch", job);
    add_failure(profile, &text);
    return buffer_take(&text);
}

static char *describe_selection(const struct profile *profile)
{
    struct buffer text = {0};
    if (profile->steps.count > 1)
        buffer_printf(&text, ", step %u of %zu", profile->step->number, profile->steps.count);
    if (profile->options.region)
        buffer_printf(&text, ", region %s", profile->options.region);
    if (selects_time(profile))
        buffer_printf(&text, ", from %s to %s", units_seconds(profile->from).text,
                      units_seconds(profile->to).text);
    char *selection = xstrdup(text.length ? buffer_text(&text) + strlen(", ") : "");
    free(text.data);
    return selection;
}

/* Frees `value`. */
static void print_fact(FILE *out, const char *label, char *value)
{
    char *lead = xformat("  %-*s", LABEL_WIDTH - 2, label);
    if (*value)
        text_wrap(out, lead, value, TEXT_COLUMNS);
    free(lead);
    free(value);
}

static void print_text(struct report *report, FILE *out)
{
    const struct profile *profile = report->profile;
    text_paragraph(out, "", "Sonde report on %s", profile->name);
    print_fact(out, "Command", text_fit(command_of(profile), COMMAND_WIDTH));
    if (!profile->step)
        return;
    print_fact(out, "Size", describe_size(profile));
    print_fact(out, "Started", describe_start(profile));
    print_fact(out, "Hosts", describe_hosts(profile));
    char *library = xstrndup(profile->library, strcspn(profile->library, ",\n"));
    for (char *tab = library; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    print_fact(out, "Library", library);
    print_fact(out, "Showing", describe_selection(profile));
}

/* A plain command's executable may be only its interpreter, or the `env` that finds one. */
static char *program_of(const struct profile *profile)
{
    const char *command = command_of(profile);
    bool plain = profile->step->kind == STEP_PLAIN && *command && !strchr("'$", *command);
    char *path =
        plain ? xstrndup(command, strcspn(command, " ")) : xstrdup(profile->step->executable);
    const char *slash = strrchr(path, '/');
    char *program = text_fit(slash ? slash + 1 : path, TEXT_COLUMNS / 3);
    free(path);
    return program;
}

static void print_summary(struct report *report, FILE *out)
{
    const struct profile *profile = report->profile;
    if (!profile->step)
        return;
    char *program = program_of(profile);
    char *size = describe_size(profile);
    struct buffer failure = {0};
    add_failure(profile, &failure);
    text_paragraph(out, "", "Sonde: %s%s%s%s", program, *program ? ", " : "", size,
                   buffer_text(&failure));
    free(failure.data);
    free(size);
    free(program);
    if (profile->options.region || selects_time(profile))
        print_fact(out, "Showing", describe_selection(profile));
}

static void put_facts(const struct profile *profile, json_t *facts)
{
    VEC_FOR (fact, &profile->facts) {
        if (fact->rank != PEER_NONE || strcmp(fact->key, "topology") == 0)
            continue;
        char *key = text_valid(fact->key);
        if (!json_object_get(facts, key))
            json_put_text(facts, key, profile_fact(profile, fact->key));
        free(key);
    }
}

static void put_json(struct report *report, json_t *document)
{
    const struct profile *profile = report->profile;
    const struct profile_step *step = profile->step;
    json_put_integer(document, "ranks", profile->rank_count);
    json_put_bool(document, "complete", profile->complete);

    json_t *run = json_put_object(document, "run");
    json_put_text(run, "name", profile->name);
    json_put_text(run, "state", state_of(profile));
    json_put_known(run, "command", command_of(profile));
    json_put_known(run, "executable", step ? step->executable : NULL);
    json_put_known(run, "library", profile->library);
    json_put_known(run, "scheduler", profile_fact(profile, "scheduler"));
    json_put_known(run, "job_id", profile_fact(profile, "job_id"));
    json_put_known(run, "stopped_by", profile->stopped_by);
    json_put_number(run, "started", step && has_date(profile) ? (double)step->started / 1e9 : NAN);
    json_put_number(run, "seconds", step ? step->seconds : NAN);
    json_put_number(run, "interval_seconds", step ? profile->interval : NAN);
    json_put_count(run, "nodes", profile->nodes.count);
    json_put_integer(run, "measured_ranks", profile->measured_ranks);
    json_put_integer(run, "finished_ranks", profile->finished_ranks);
    json_put_natural(run, "step", step ? (int64_t)step->number : -1);
    json_put_text(run, "region", profile->options.region);
    json_put_number(run, "from_seconds", step ? profile->from : NAN);
    json_put_number(run, "to_seconds", step ? profile->to : NAN);
    put_facts(profile, json_put_object(run, "facts"));
}

const struct section section_run = {
    .name = "run",
    .order = 0,
    .text = print_text,
    .summary = print_summary,
    .json = put_json,
};
