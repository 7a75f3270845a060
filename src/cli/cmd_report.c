/* `sonde report`: where a run's time went. */
#include "base/buffer.h"
#include "base/limits.h"
#include "base/output_file.h"
#include "cli/command.h"
#include "cli/options.h"
#include "cli/selection.h"
#include "report/report.h"

#include <stdlib.h>
#include <string.h>

static const struct setting options[] = {
    FORMAT_OPTION("text|json|csv|html", "text", "The form of the report"),
    OUTPUT_OPTION,
    {.name = "by",
     .type = SETTING_CHOICE,
     .argument = "job|node|rank",
     .fallback = "job",
     .help = "Report on the whole job, or give a line to each node or rank"},
    {.name = "node", .type = SETTING_TEXT, .argument = "HOST", .help = "Report on one node"},
    {.name = "rank",
     .type = SETTING_INTEGER,
     .argument = "N",
     .min = 0,
     .max = LIMIT_RANKS,
     .help = "Report on one rank"},
    {.name = "section",
     .type = SETTING_TEXT,
     .argument = "NAME,...",
     .help = "Only these sections of the text, or this table as CSV; named as their keys in the "
             "JSON, which always has them all"},
    {.name = "summary",
     .type = SETTING_SWITCH,
     .help = "The one screen of text that 'sonde run' prints"},
    {.name = "all", .type = SETTING_SWITCH, .help = "Cut no list short, however large the run"},
    SELECTION_OPTIONS,
    {0},
};

/* Every --section in one list, or NULL. The caller frees it. */
static char *read_sections(const struct settings *settings)
{
    struct buffer list = {0};
    for (size_t i = 0; settings_text_at(settings, "section", i); i++)
        buffer_printf(&list, "%s%s", i ? "," : "", settings_text_at(settings, "section", i));
    return settings_given(settings, "section") ? buffer_take(&list) : NULL;
}

static int read_view(const struct settings *settings, const char *sections,
                     struct report_options *view, struct error *err)
{
    const char *by = settings_text(settings, "by");
    *view = (struct report_options){
        .node = settings_text(settings, "node"),
        .rank = (int32_t)settings_integer(settings, "rank"),
        .section = sections,
        .all = settings_switch(settings, "all"),
        .settings = settings,
    };
    bool one_rank = settings_given(settings, "rank");
    bool summary = settings_switch(settings, "summary");
    if (one_rank + !!view->node + (strcmp(by, "job") != 0) + summary > 1)
        return error_set(err, "give only one of --by, --node, --rank and --summary");
    if (summary && (view->section || strcmp(settings_text(settings, "format"), "text") != 0))
        return error_set(err, "--summary is text, and has no sections to choose from");
    if (sections && report_check_sections(sections, err) < 0)
        return -1;

    if (one_rank)
        view->view = VIEW_RANK;
    else if (view->node)
        view->view = VIEW_NODE;
    else if (strcmp(by, "job") != 0)
        view->view = strcmp(by, "node") == 0 ? VIEW_NODES : VIEW_RANKS;
    return 0;
}

static int write_report(const struct settings *settings, const struct report_format *format,
                        struct report *report, struct error *err)
{
    struct output_file *file = output_file_open(settings_text(settings, "output"), err);
    if (!file)
        return -1;
    if (settings_switch(settings, "summary")) {
        report_print_summary(report, output_file_stream(file));
    } else if (format->write(report, output_file_stream(file), err) < 0) {
        output_file_discard(file);
        return -1;
    }
    return output_file_commit(file, err);
}

static int make_report(const struct settings *settings, const char *sections, struct error *err)
{
    struct report_options view;
    const struct report_format *format = report_format_find(settings_text(settings, "format"));
    if (read_view(settings, sections, &view, err) < 0)
        return EXIT_USAGE;

    int count;
    struct profile *profile;
    int status =
        selection_load_events(settings, settings_operands(settings, &count)[0], &profile, err);
    if (status != EXIT_SUCCESS)
        return status;
    if (strcmp(format->name, "csv") == 0)
        selection_mention(profile);
    struct report *report = report_create(profile, &view, err);
    if (!report || write_report(settings, format, report, err) < 0)
        status = EXIT_FAILURE;
    if (command_must_free) {
        report_destroy(report);
        profile_destroy(profile);
    }
    return status;
}

static int run(const struct settings *settings, struct error *err)
{
    char *sections = read_sections(settings);
    int status = make_report(settings, sections, err);
    free(sections);
    return status;
}

const struct command cmd_report = {
    .name = "report",
    .summary = "Say where a run's time went, and what to do about it",
    .usage = "RUN [--format text|json|csv|html] [-o FILE]",
    .description = "Reads a run folder, finished or not. The report opens with a verdict and the "
                   "findings, ranked by the time that they could save. It keeps computation, MPI "
                   "and start-up apart, and ends with what was not measured.",
    .examples = "# The whole job\n"
                "sonde report melt\n"
                "# Only its MPI calls and its files\n"
                "sonde report melt --section mpi,io\n"
                "# A page to send to a colleague\n"
                "sonde report melt --format html -o melt.html\n"
                "# One rank beside the others\n"
                "sonde report melt --rank 3\n"
                "# The call sites, for a spreadsheet\n"
                "sonde report melt --format csv --section sites -o sites.csv",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
