/* Gathers a report's sections, and what they did not measure or had to cut. */
#include "report/section.h"

#include "analysis/balance/traffic.h"
#include "analysis/findings/describe.h"
#include "analysis/findings/findings.h"
#include "analysis/io/events.h"
#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

extern const struct section *const report_sections[];
extern const struct report_format *const report_formats[];

static int by_order(const void *left, const void *right)
{
    const struct section *a = *(const struct section *const *)left;
    const struct section *b = *(const struct section *const *)right;
    return a->order != b->order ? COMPARE(a->order, b->order) : strcmp(a->name, b->name);
}

static void gather_sections(struct report *report)
{
    for (const struct section *const *section = report_sections; *section; section++)
        VEC_PUSH(&report->sections, *section);
    vec_sort((void *)report->sections.items, report->sections.count, sizeof(struct section *),
             by_order);
}

static int refuse(struct error *err, const char *kind, const char *name, struct buffer *choices)
{
    error_set(err, "there is no %s \"%s\"; there are: %s", kind, name,
              choices->length ? buffer_text(choices) : "none");
    free(choices->data);
    return -1;
}

static void add_choice(struct buffer *choices, const char *name)
{
    buffer_printf(choices, "%s%s", choices->length ? ", " : "", name);
}

static int select_node(struct report *report, struct error *err)
{
    enum {
        MOST_LISTED = 8
    };
    const struct profile *profile = report->profile;
    for (uint32_t node = 0; node < profile->nodes.count; node++)
        if (strcmp(profile->nodes.items[node].host, report->options.node) == 0) {
            report->node = node;
            return 0;
        }
    struct buffer hosts = {0};
    for (size_t node = 0; node < profile->nodes.count && node <= MOST_LISTED; node++)
        add_choice(&hosts, node < MOST_LISTED ? profile->nodes.items[node].host : "...");
    return refuse(err, "node", report->options.node, &hosts);
}

static int select_rank(struct report *report, struct error *err)
{
    const struct profile *profile = report->profile;
    int32_t rank = report->options.rank;
    if (rank < 0 || rank >= profile->rank_count)
        return error_set(err, "there is no rank %d: the step has %d rank%s", rank,
                         profile->rank_count, text_plural(profile->rank_count));
    if (!profile_has_rank(profile, rank))
        return error_set(err, "rank %d was not measured", rank);
    report->node = profile->ranks[rank].node;
    return 0;
}

int report_check_sections(const char *sections, struct error *err)
{
    struct report all = {0};
    gather_sections(&all);
    char *list = xstrdup(sections), *rest = list;
    const char *name = strsep(&rest, ",");
    while (name && report_section(&all, name))
        name = strsep(&rest, ",");
    int result = 0;
    if (name) {
        struct buffer names = {0};
        VEC_FOR (section, &all.sections)
            add_choice(&names, (*section)->name);
        result = refuse(err, "section", name, &names);
    }
    free(list);
    free((void *)all.sections.items);
    return result;
}

static int check_options(struct report *report, struct error *err)
{
    const struct report_options *options = &report->options;
    if (options->section && report_check_sections(options->section, err) < 0)
        return -1;
    if (options->view == VIEW_NODE)
        return select_node(report, err);
    return options->view == VIEW_RANK ? select_rank(report, err) : 0;
}

struct report *report_create(const struct profile *profile, const struct report_options *options,
                             struct error *err)
{
    struct report *report = xcalloc(1, sizeof *report);
    report->profile = profile;
    report->node = INDEX_NONE;
    if (options)
        report->options = *options;
    report->analysis = analysis_create(profile, report->options.settings);
    gather_sections(report);
    if (check_options(report, err) < 0) {
        report_destroy(report);
        return NULL;
    }
    return report;
}

void report_destroy(struct report *report)
{
    if (!report)
        return;
    analysis_destroy(report->analysis);
    free((void *)report->sections.items);
    free(report->gaps.items);
    free(report->cuts.items);
    names_clear(&report->texts);
    json_decref(report->kept);
    free(report);
}

const json_t *report_keep(struct report *report, json_t *document)
{
    json_decref(report->kept);
    report->kept = document;
    return document;
}

void report_prepare(struct report *report)
{
    if (!findings_prepare(report->analysis))
        return;
    analysis_get(report->analysis, &io_events_analysis);
    analysis_get(report->analysis, &traffic_analysis);
}

const struct report_format *report_format_find(const char *name)
{
    const struct report_format *const *format = report_formats;
    while (*format && strcmp((*format)->name, name) != 0)
        format++;
    return *format;
}

const struct section *report_section(const struct report *report, const char *name)
{
    VEC_FOR (section, &report->sections)
        if (strcmp((*section)->name, name) == 0)
            return *section;
    return NULL;
}

bool report_asks_for(const struct report *report, const char *name)
{
    for (const char *at = report->options.section; at && *at; at += *at == ',') {
        size_t length = strcspn(at, ",");
        if (length == strlen(name) && strncmp(at, name, length) == 0)
            return true;
        at += length;
    }
    return false;
}

const char *report_missing(struct report *report, const struct section *section)
{
    return section->missing ? section->missing(report) : NULL;
}

const char *report_needs_ranks(struct report *report)
{
    return report->profile->measured_ranks ? NULL : "no process was recorded";
}

const char *report_needs_mpi(struct report *report)
{
    if (!report->profile->measured_ranks)
        return report_needs_ranks(report);
    return profile_communicates(report->profile) ? NULL : "no MPI call was recorded";
}

void report_gap(struct report *report, const char *what, const char *why_format, ...)
{
    va_list args;
    va_start(args, why_format);
    char *why = text_vformat(why_format, args);
    va_end(args);
    VEC_PUSH(&report->gaps, (struct report_gap){.what = names_keep(&report->texts, what),
                                                .why = names_keep(&report->texts, why)});
    free(why);
}

static void add_recorded_gap(struct report *report, const struct profile_gap *gap)
{
    if (gap->ranks == 0 || gap->ranks >= report->profile->measured_ranks)
        report_gap(report, gap->what, "%s", gap->why);
    else if (gap->ranks == 1)
        report_gap(report, gap->what, "%s (rank %d)", gap->why, gap->first_rank);
    else
        report_gap(report, gap->what, "%s (rank %d and %d more)", gap->why, gap->first_rank,
                   gap->ranks - 1);
}

static bool has_gap(const struct report *report, const char *what)
{
    VEC_FOR (gap, &report->gaps)
        if (strcmp(gap->what, what) == 0)
            return true;
    return false;
}

void report_gaps(struct report *report)
{
    enum {
        MOST_RECORDED = 200
    };
    const struct profile *profile = report->profile;
    report->gaps.count = 0;
    size_t shown = report_limit(report, "not_measured", profile->gaps.count, MOST_RECORDED);
    for (size_t i = 0; i < shown; i++)
        add_recorded_gap(report, &profile->gaps.items[i]);
    if (shown < profile->gaps.count)
        report_gap(report, "more", "%zu further gaps, which --all lists",
                   profile->gaps.count - shown);

    VEC_FOR (item, &report->sections) {
        const struct section *section = *item;
        const char *why = report_missing(report, section);
        if (why && !has_gap(report, section->name))
            report_gap(report, section->name, "%s", why);
        if (!why && section->gaps)
            section->gaps(report);
    }
}

size_t report_limit(struct report *report, const char *what, size_t total, size_t most)
{
    if (report->options.all || total <= most)
        return total;
    VEC_PUSH(&report->cuts, (struct report_cut){.what = what, .shown = most, .total = total});
    return most;
}
