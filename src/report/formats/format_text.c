/* The report as text for a terminal. */
#include "base/text.h"
#include "report/section.h"

#include <string.h>

typedef void text_hook(struct report *report, FILE *out);

/* Every view says which run it is, and whether some of it is lacking. */
static bool in_every_view(const struct section *section)
{
    return strcmp(section->name, "run") == 0 || strcmp(section->name, "damage") == 0;
}

static const char *only_section(const struct report_options *options)
{
    if (options->section)
        return options->section;
    if (options->view == VIEW_NODES)
        return "by_node";
    return options->view == VIEW_RANKS ? "by_rank" : NULL;
}

static text_hook *hook_for(const struct report *report, const struct section *section)
{
    if (report->options.view == VIEW_NODE && !in_every_view(section))
        return section->node_text;
    if (report->options.view == VIEW_RANK && !in_every_view(section))
        return section->rank_text;
    return section->text;
}

void report_print(struct report *report, FILE *out)
{
    const char *only = only_section(&report->options);
    if (!only && report->options.view == VIEW_JOB)
        report_prepare(report);
    VEC_FOR (item, &report->sections) {
        const struct section *section = *item;
        bool chosen = only && strcmp(section->name, only) == 0;
        if (only && !chosen && !in_every_view(section))
            continue;
        const char *why = report_missing(report, section);
        text_hook *hook = hook_for(report, section);
        if (why && chosen)
            text_paragraph(out, "", "%s: not measured: %s", section->name, why);
        else if (!why && hook)
            hook(report, out);
    }
}

static int write_text(struct report *report, FILE *out, struct error *err)
{
    (void)err;
    report_print(report, out);
    return 0;
}

const struct report_format format_text = {.name = "text", .write = write_text};
