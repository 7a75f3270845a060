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

static bool is_chosen(const struct report *report, const struct section *section)
{
    if (report->options.section)
        return report_asks_for(report, section->name);
    return (report->options.view == VIEW_NODES && strcmp(section->name, "by_node") == 0) ||
           (report->options.view == VIEW_RANKS && strcmp(section->name, "by_rank") == 0);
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
    enum report_view view = report->options.view;
    bool only = report->options.section || view == VIEW_NODES || view == VIEW_RANKS;
    if (!only && view == VIEW_JOB)
        report_prepare(report);
    VEC_FOR (item, &report->sections) {
        const struct section *section = *item;
        bool chosen = is_chosen(report, section);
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
