/* sonde-synth: writes a made-up run for tests and benchmarks. */
#include "base/limits.h"
#include "cli/command.h"
#include "synthetic/synthetic.h"

#include <string.h>

static const struct setting options[] = {
    {"ranks", 'n', SETTING_INTEGER, "N", "64", "Ranks", 1, LIMIT_RANKS},
    {"per-node", 0, SETTING_INTEGER, "N", "32", "Ranks a node", 1, LIMIT_RANKS},
    {"seconds", 0, SETTING_INTEGER, "N", "10", "Duration", 1, 1e7},
    {"rate", 0, SETTING_INTEGER, "N", "10", "Iterations a second", 1, 1e7},
    {"imbalance", 0, SETTING_NUMBER, "SHARE", "0.2", "Time spent waiting for the late rank", 0,
     0.9},
    {"late-rank", 0, SETTING_INTEGER, "RANK", "0", "The late rank; -1 for each in turn", -1,
     LIMIT_RANKS},
    {"jitter", 0, SETTING_NUMBER, "SHARE", "0.1", "How much the waits vary", 0, 1},
    {"clock-offset", 0, SETTING_NUMBER, "SECONDS", "0", "Each node's lead over the one before",
     -1000, 1000},
    {"clock-drift", 0, SETTING_NUMBER, "RATE", "0", "That lead's growth a second", -0.001, 0.001},
    {"killed", 0, SETTING_SWITCH, NULL, NULL, "End with the ranks stuck in MPI_Allreduce"},
    {"program", 0, SETTING_CHOICE, "solver|dynamics", "solver",
     "A solver with known figures, or all that a recording of LAMMPS holds"},
    {0},
};

static int run(const struct settings *settings, struct error *err)
{
    struct synthetic synthetic = {
        .ranks = (int32_t)settings_integer(settings, "ranks"),
        .per_node = (int32_t)settings_integer(settings, "per-node"),
        .seconds = (int32_t)settings_integer(settings, "seconds"),
        .rate = (int32_t)settings_integer(settings, "rate"),
        .imbalance = settings_number(settings, "imbalance"),
        .late_rank = (int32_t)settings_integer(settings, "late-rank"),
        .jitter = settings_number(settings, "jitter"),
        .clock_offset = settings_number(settings, "clock-offset"),
        .clock_drift = settings_number(settings, "clock-drift"),
        .killed = settings_switch(settings, "killed"),
        .dynamics = strcmp(settings_text(settings, "program"), "dynamics") == 0,
    };
    int count;
    return synthetic_write(&synthetic, settings_operands(settings, &count)[0], err) != 0;
}

static const struct command command = {
    .name = "synth",
    .summary = "Write a made-up run",
    .usage = "[OPTION]... RUN",
    .description = "Writes the run of a program on a 3-D grid of ranks, with a planted imbalance.",
    .examples = "# A large run\nsonde-synth --program dynamics -n 100000 big",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};

int main(int argc, char **argv)
{
    return command_main(&command, argc - 1, argv + 1);
}
