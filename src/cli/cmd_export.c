/* `sonde export`: a run's data for other programs. */
#include "base/output_file.h"
#include "cli/command.h"
#include "cli/options.h"
#include "cli/selection.h"
#include "report/export.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const struct setting options[] = {
    FORMAT_OPTION("matrix|io-json|io-csv|perfetto", "matrix", "What to write"),
    OUTPUT_OPTION,
    {.name = "traffic",
     .type = SETTING_CHOICE,
     .argument = "point-to-point|rma|neighbour|internal",
     .fallback = "point-to-point",
     .help = "The kind of traffic in a matrix"},
    {.name = "follow",
     .type = SETTING_SWITCH,
     .help = "Keep writing events as they are recorded, until the run ends"},
    SELECTION_OPTIONS,
    {0},
};

static int write_profile(const struct export_format *format, struct export_request *request,
                         const struct profile *profile, struct error *err)
{
    struct output_file *file = output_file_open(settings_text(request->settings, "output"), err);
    if (!file)
        return -1;
    request->out = output_file_stream(file);
    struct analysis_context *context = analysis_create(profile, request->settings);
    int result = format->write(request, context, err);
    analysis_destroy(context);
    if (result == 0)
        return output_file_commit(file, err);
    output_file_discard(file);
    return -1;
}

static int export_once(const struct export_format *format, struct export_request *request,
                       struct error *err)
{
    struct profile *profile = profile_load_folder(request->run, &request->selection, err);
    if (!profile)
        return -1;
    selection_mention(profile);
    int result = write_profile(format, request, profile, err);
    profile_destroy(profile);
    return result;
}

/* The file is written in place, since its reader wants each event as it comes. */
static int export_following(const struct export_format *format, struct export_request *request,
                            struct error *err)
{
    const char *path = settings_text(request->settings, "output");
    if (!path || strcmp(path, "-") == 0) {
        request->out = stdout;
        return format->follow(request, err);
    }
    request->out = fopen(path, "we");
    if (!request->out)
        return error_system(err, errno, "cannot write %s", path);
    int result = format->follow(request, err);
    bool lost = ferror(request->out);
    if ((fclose(request->out) != 0 || lost) && result == 0)
        return error_system(err, errno, "cannot write %s", path);
    return result;
}

static int run(const struct settings *settings, struct error *err)
{
    int count;
    struct export_request request = {
        .run = settings_operands(settings, &count)[0],
        .settings = settings,
        .notes = stderr,
    };
    const struct export_format *format = export_format_find(settings_text(settings, "format"));
    if (selection_read(settings, &request.selection, err) != EXIT_SUCCESS)
        return EXIT_USAGE;
    bool follow = settings_switch(settings, "follow");
    if (follow && !format->follow) {
        error_set(err, "--follow does not work with the format %s", format->name);
        return EXIT_USAGE;
    }
    const struct profile_options *only = &request.selection;
    if (follow && (only->step || only->region || only->from > 0 || only->to > 0)) {
        error_set(err, "--follow gives the whole run: leave out --step, --region, --from and --to");
        return EXIT_USAGE;
    }
    int result =
        follow ? export_following(format, &request, err) : export_once(format, &request, err);
    return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command cmd_export = {
    .name = "export",
    .summary = "Write a run's data for other programs",
    .usage = "RUN --format matrix|io-json|io-csv|perfetto [-o FILE]",
    .description = "The matrix is CSV with the header src,dst,bytes,messages, and a row for each "
                   "pair of world ranks with point-to-point traffic, self-sends included.\n\n"
                   "io-json gives each I/O event as a message of the Darshan-LDMS connector, and "
                   "io-csv as a row of the LDMS store's CSV; these two can follow a running job. "
                   "perfetto gives I/O events and node health as a trace that Perfetto opens.",
    .examples = "# Who sent how much to whom\n"
                "sonde export melt --format matrix -o melt.csv\n"
                "# A running job's I/O events, as they come\n"
                "sonde export melt --format io-json --follow\n"
                "# A trace for Perfetto\n"
                "sonde export melt --format perfetto -o melt.json",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
