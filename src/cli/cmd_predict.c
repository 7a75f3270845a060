/* `sonde predict`: a program's time at scale, and on another GPU. */
#include "base/output_file.h"
#include "cli/command.h"
#include "cli/options.h"
#include "cli/predict/kernels.h"
#include "cli/predict/scaling.h"
#include "cli/selection.h"

#include <stdlib.h>
#include <string.h>

static const struct setting options[] = {
    FORMAT_OPTION("text|json|html", "text", "What to write"),
    OUTPUT_OPTION,
    SCALING_OPTIONS,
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
    const char *format = settings_text(settings, "format");
    bool ncu = settings_switch(settings, "ncu-command");
    if (ncu && count == 1)
        return write_ncu_command(settings, runs[0], out, err);
    if (!ncu && (count || settings_given(settings, "term")))
        return predict_scaling(settings, out, err);
    if (ncu || !settings_given(settings, "kernels") || !settings_given(settings, "gpu"))
        error_set(err,
                  "give a run and --machine, --kernels and --gpu, or one run and --ncu-command");
    else if (strcmp(format, "html") == 0)
        error_set(err, "kernels alone have no page: give --format text or json");
    else
        return predict_kernels(settings, format, out, err) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
    return EXIT_USAGE;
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
    .summary = "Predict a program's time at scale, or on another GPU",
    .usage = "RUN... --machine MACHINE.json [--ranks N,...] [OPTION...]\n"
             "--term PART=FORMULA... --ranks N,... [OPTION...]\n"
             "--kernels FILE --gpu FILE [OPTION...]\nRUN --ncu-command",
    .description =
        "Grows the communication of one or more small runs to other numbers of ranks, and prices "
        "it "
        "on a machine that `sonde calibrate` measured. Gives each component of the time, a range, "
        "the efficiency, and what was assumed.\n"
        "Without a run, it adds up the terms that you give, or predicts each kernel's time from a "
        "profiler's counters and a GPU's measured speeds.",
    .examples = "# Weak scaling from one run\nsonde predict melt --machine machine.json --ranks "
                "64,512,4096\n"
                "# Strong scaling from two, scored on a third\n"
                "sonde predict melt8 melt16 --machine machine.json --check melt64\n"
                "# The command that profiles a recorded run's main kernels\nsonde predict melt "
                "--ncu-command\n"
                "# Their time on another GPU\nsonde predict --kernels kernels.csv --gpu h100.json",
    .options = options,
    .max_operands = -1,
    .run = run,
};
