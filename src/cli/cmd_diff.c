/* `sonde diff`: what changed between two runs. */
#include "base/output_file.h"
#include "cli/command.h"
#include "cli/options.h"
#include "cli/selection.h"
#include "report/diff/diff_report.h"

#include <malloc.h>
#include <math.h>
#include <stdlib.h>

static const struct setting options[] = {
    FORMAT_OPTION("text|json|html", "text", "The form of the comparison"),
    OUTPUT_OPTION,
    {.name = "fail-above",
     .type = SETTING_NUMBER,
     .argument = "PERCENT",
     .min = 0,
     .max = 1e9,
     .help = "Exit with status 1 if B took more than this much longer than A, or if either is "
             "incomplete"},
    {.name = "all", .type = SETTING_SWITCH, .help = "Show every row, not the largest changes only"},
    SELECTION_OPTIONS,
    {0},
};

/* A run that died early is quick, and must not pass for that. */
static int check_regression(const struct diff *diff, double limit, struct error *err)
{
    for (int side = 0; side < DIFF_SIDES; side++)
        if (!diff->runs[side].complete)
            return error_set(err, "--fail-above cannot judge an incomplete run: %s",
                             diff->runs[side].name);
    if (isnan(diff->percent))
        return error_set(err, "--fail-above cannot judge a run with no recorded time");
    if (diff->percent > limit)
        return error_set(err, "%s took %.4g%% longer than %s; the limit is %g%%",
                         diff->runs[DIFF_AFTER].name, diff->percent, diff->runs[DIFF_BEFORE].name,
                         limit);
    return 0;
}

static int write_diff(const struct settings *settings, const struct diff_format *format,
                      const struct diff_request *request, struct error *err)
{
    struct output_file *file = output_file_open(settings_text(settings, "output"), err);
    if (!file)
        return -1;
    if (format->write(request, output_file_stream(file), err) == 0)
        return output_file_commit(file, err);
    output_file_discard(file);
    return -1;
}

/* Returns an exit status. The first run's profile is gone before the second is read. */
static int add_run(const struct settings *settings, const struct diff_format *format,
                   enum diff_side side, struct diff *diff, json_t *reports, struct error *err)
{
    int count;
    struct profile *profile;
    int status =
        selection_load_events(settings, settings_operands(settings, &count)[side], &profile, err);
    if (status != EXIT_SUCCESS)
        return status;
    selection_mention(profile);
    struct analysis_context *context = analysis_create(profile, NULL);
    diff_add_run(diff, side, context);
    if (format->describe)
        json_array_append_new(reports, format->describe(context));
    if (side == DIFF_BEFORE || command_must_free) {
        analysis_destroy(context);
        profile_destroy(profile);
        malloc_trim(0); /* the next run's threads need not get the heaps that this one's had */
    }
    return EXIT_SUCCESS;
}

static int run(const struct settings *settings, struct error *err)
{
    const struct diff_format *format = diff_format_find(settings_text(settings, "format"));
    struct diff *diff = diff_create();
    struct diff_request request = {diff, json_array(), settings_switch(settings, "all")};
    int status = EXIT_SUCCESS;
    for (int side = 0; side < DIFF_SIDES && status == EXIT_SUCCESS; side++)
        status = add_run(settings, format, side, diff, request.reports, err);
    if (status == EXIT_SUCCESS) {
        diff_finish(diff);
        if (write_diff(settings, format, &request, err) < 0 ||
            (settings_given(settings, "fail-above") &&
             check_regression(diff, settings_number(settings, "fail-above"), err) < 0))
            status = EXIT_FAILURE;
    }
    json_decref(request.reports);
    diff_destroy(diff);
    return status;
}

const struct command cmd_diff = {
    .name = "diff",
    .summary = "Say what changed between two runs, and by how many seconds",
    .usage = "A B [--format text|json|html] [--fail-above PERCENT]",
    .description = "Compares run B with run A: functions, MPI calls, call sites, regions, file "
                   "I/O, node health, traffic "
                   "and memory. Times are those of the average rank, so the runs may have "
                   "different numbers of ranks. Start-up is shown, but is no part of the elapsed "
                   "time that --fail-above checks.",
    .examples = "# What did the new version change?\n"
                "sonde diff old new\n"
                "# Fail a build that is over 5% slower in its solver\n"
                "sonde diff baseline today --region solve --fail-above 5",
    .options = options,
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
