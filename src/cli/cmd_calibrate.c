/* `sonde calibrate`: measures a network or a GPU, and writes that part of a machine file. */
#include "analysis/predict/kernels/gpu_speeds.h"
#include "analysis/predict/network/calibration.h"
#include "analysis/predict/network/network.h"
#include "base/json_file.h"
#include "base/json_out.h"
#include "base/output_file.h"
#include "cli/command.h"
#include "cli/predict/benchmark.h"
#include "report/machine_view.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const struct setting options[] = {
    {.name = "output",
     .letter = 'o',
     .type = SETTING_TEXT,
     .argument = "MACHINE.json",
     .help = "The machine file. What it already has, and was not measured now, is kept"},
    {.name = "compiler",
     .type = SETTING_TEXT,
     .argument = "COMMAND",
     .help = "What builds the benchmark, with its options. The default is $MPICC or mpicc, and "
             "for a GPU $NVCC or \"nvcc -arch=native\""},
    {.name = "quick", .type = SETTING_SWITCH, .help = "Time few sizes of message, for a rough fit"},
    {.name = "source",
     .type = SETTING_SWITCH,
     .help = "Only print the path of the benchmark's source, to build and run it by hand"},
    {.name = "timings",
     .type = SETTING_TEXT,
     .argument = "FILE",
     .help = "Run nothing, and take what the benchmark wrote when it was run by hand"},
    {0},
};

/* The document that is there, or a new one. A file of anything else is not replaced. */
static json_t *machine_at(const char *path, struct error *err)
{
    struct stat status;
    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return json_out_document();
    json_t *machine = machine_load(path, err);
    if (!machine)
        error_prefix(err, "the output is left as it is");
    return machine;
}

static json_t *timings_of(const struct settings *settings, struct benchmark benchmark,
                          struct error *err)
{
    if (settings_given(settings, "timings"))
        return json_file_load(settings_text(settings, "timings"), err);
    benchmark.compiler = settings_text(settings, "compiler");
    benchmark.quick = settings_switch(settings, "quick");
    return benchmark_run(&benchmark, err);
}

static int update(json_t *machine, const struct settings *settings, struct benchmark benchmark,
                  struct error *err)
{
    json_t *timings = timings_of(settings, benchmark, err), *part = NULL;
    struct gpu_speeds speeds;
    if (timings && !benchmark.gpu)
        part = calibration_fit(timings, json_object_get(machine, "network"), err);
    else if (timings && gpu_speeds_from_json(&speeds, timings, err) == 0)
        part = json_incref(timings);
    json_decref(timings);
    if (!part)
        return -1;
    json_object_set_new(machine, benchmark.gpu ? "gpu" : "network", part);
    if (benchmark.gpu)
        machine_view_gpu(part, stderr);
    else
        machine_view_network(part, stderr);
    return 0;
}

static int calibrate(const struct settings *settings, struct benchmark benchmark, struct error *err)
{
    const char *path = settings_text(settings, "output");
    json_t *machine = machine_at(path, err);
    struct output_file *file = machine ? output_file_open(path, err) : NULL;
    int result = file ? update(machine, settings, benchmark, err) : -1;
    if (result == 0) {
        /* Fifteen digits print 1.5e-6 as that, where seventeen would show its binary neighbour. */
        json_dumpf(machine, output_file_stream(file), JSON_INDENT(2) | JSON_REAL_PRECISION(15));
        fputc('\n', output_file_stream(file));
        result = output_file_commit(file, err);
    } else {
        output_file_discard(file);
    }
    json_decref(machine);
    return result;
}

static int run(const struct settings *settings, struct error *err)
{
    int count;
    char **operands = settings_operands(settings, &count);
    struct benchmark benchmark = {.gpu = strcmp(operands[0], "gpu") == 0, .launcher = operands + 1};
    if (!benchmark.gpu && strcmp(operands[0], "network") != 0) {
        error_set(err, "calibrate \"network\" or \"gpu\", not '%s'", operands[0]);
        return EXIT_USAGE;
    }
    if (!settings_switch(settings, "source"))
        return calibrate(settings, benchmark, err) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
    char *source = benchmark_source(&benchmark, err);
    int status = source ? EXIT_SUCCESS : EXIT_FAILURE;
    if (source)
        puts(source);
    free(source);
    return status;
}

const struct command cmd_calibrate = {
    .name = "calibrate",
    .summary = "Measure a network or a GPU for `sonde predict`",
    .usage = "network|gpu -o MACHINE.json [OPTION...] [-- LAUNCHER...]",
    .description =
        "Builds a benchmark with your compiler in the current folder, runs it, and writes the "
        "fitted speeds to a machine file. The quality of each fit goes to standard error too.\n"
        "For the network, give a launcher that starts as many ranks a node as your jobs do, on two "
        "nodes that both see the current folder. The default, \"mpiexec -n 2\", usually measures "
        "only what is within a node.",
    .examples = "# Two nodes of four ranks\nsonde calibrate network -o machine.json -- srun -N 2 "
                "--ntasks-per-node 4\n"
                "# Add the GPU to the same file\nsonde calibrate gpu -o machine.json",
    .options = options,
    .min_operands = 1,
    .max_operands = -1,
    .run = run,
};
