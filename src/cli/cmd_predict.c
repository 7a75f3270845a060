/* `sonde predict`: a program's time on another GPU. */
#include "base/output_file.h"
#include "cli/command.h"
#include "cli/predict/kernels.h"
#include "cli/selection.h"

#include <stdlib.h>

static const struct setting options[] = {
    {.name = "format",
     .letter = 'f',
     .type = SETTING_CHOICE,
     .argument = "text|json",
     .fallback = "text",
     .help = "What to write"},
    {.name = "output",
     .letter = 'o',
     .type = SETTING_TEXT,
     .argument = "FILE",
     .help = "Write to this file instead of standard output"},
    KERNEL_OPTIONS,
    SELECTION_OPTIONS,
    {0},
};

static int write_ncu_command(const struct settings *settings, const char *run, FILE *out,
                             struct error *err)
{
    struct profile *profile;
    int status = selection_load(settings, run, &profile, err);
    if (status != EXIT_SUCCESS)
        return status;
    status = predict_ncu_command(settings, profile, out, err) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
    profile_destroy(profile);
    return status;
}

static int write_result(const struct settings *settings, FILE *out, struct error *err)
{
    int count;
    char **runs = settings_operands(settings, &count);
    if (settings_switch(settings, "ncu-command") && count == 1)
        return write_ncu_command(settings, runs[0], out, err);
    if (count || !settings_given(settings, "kernels") || !settings_given(settings, "gpu")) {
        error_set(err, "give --kernels and --gpu, or one run and --ncu-command");
        return EXIT_USAGE;
    }
    return predict_kernels(settings, settings_text(settings, "format"), out, err) == 0
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}

static int run(const struct settings *settings, struct error *err)
{
    struct output_file *file = output_file_open(settings_text(settings, "output"), err);
    int status = file ? write_result(settings, output_file_stream(file), err) : EXIT_FAILURE;
    if (status == EXIT_SUCCESS)
        return output_file_commit(file, err) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
    output_file_discard(file);
    return status;
}

const struct command cmd_predict = {
    .name = "predict",
    .summary = "Predict a program's time on another GPU",
    .usage = "--kernels FILE --gpu FILE [OPTION...]\nRUN --ncu-command",
    .description =
        "Predicts each kernel's time from a profiler's counters and a GPU's measured speeds.",
    .examples = "# The command that profiles a recorded run's main kernels\nsonde predict melt "
                "--ncu-command\n"
                "# Their time on another GPU\nsonde predict --kernels kernels.csv --gpu h100.json",
    .options = options,
    .max_operands = 1,
    .run = run,
};
