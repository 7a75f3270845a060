/* One table of the report as CSV. */
#include "report/section.h"

static const char *table_name(struct report *report)
{
    if (report->options.section)
        return report->options.section;
    switch (report->options.view) {
    case VIEW_NODES:
        return "by_node";
    case VIEW_RANKS:
    case VIEW_NODE:
        return "by_rank";
    case VIEW_RANK:
        return "rank";
    case VIEW_JOB:
        break;
    }
    return "mpi";
}

static int write_csv(struct report *report, FILE *out, struct error *err)
{
    const struct section *section = report_section(report, table_name(report));
    if (!section)
        return error_set(err, "CSV holds one table: name one section");
    const char *why = report_missing(report, section);
    if (why && report->options.section)
        return error_set(err, "%s: not measured: %s", section->name, why);
    if (!section->csv)
        return error_set(err, "the section \"%s\" has no table; try --format json", section->name);

    /* The views' own tables give just their header when they have no data. */
    report->options.all = true;
    section->csv(report, &(struct csv_out){.file = out});
    return 0;
}

const struct report_format format_csv = {.name = "csv", .write = write_csv};
