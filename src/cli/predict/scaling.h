/* The form of `sonde predict` that gives a whole program's time at other sizes. */
#ifndef SONDE_CLI_PREDICT_SCALING_H
#define SONDE_CLI_PREDICT_SCALING_H

#include "base/settings.h"

#include <stdio.h>

/* Rows for the command's table of options. It needs the kernels' and the selection's too. */
// clang-format off
#define SCALING_OPTIONS                                                                            \
    {.name = "machine", .letter = 'm', .type = SETTING_TEXT, .argument = "MACHINE.json",           \
     .help = "The machine to predict for, from `sonde calibrate`"},                                \
    {.name = "ranks", .letter = 'n', .type = SETTING_TEXT, .argument = "N,...",                    \
     .help = "The sizes to predict. The default is the run's, doubled ten times"},                 \
    {.name = "scaling", .type = SETTING_CHOICE, .argument = "auto|weak|strong", .fallback = "auto", \
     .help = "Whether each rank's work or the whole problem stays the same. One run is taken as "  \
             "weak; several show which"},                                                          \
    {.name = "check", .type = SETTING_TEXT, .argument = "RUN",                                     \
     .help = "Score the prediction against this real run. May be repeated"},                       \
    {.name = "per-node", .type = SETTING_INTEGER, .argument = "K", .min = 1, .max = 65536,         \
     .help = "Ranks a node. The default is the run's"},                                            \
    {.name = "placement", .type = SETTING_TEXT, .argument = "block|cyclic|tiles|FILE",             \
     .fallback = "block",                                                                          \
     .help = "Rank order, round robin, the best boxes of the grid, or a rank order file"},         \
    {.name = "grid", .type = SETTING_TEXT, .argument = "N,...",                                    \
     .help = "The one grid of ranks to predict, slowest axis first, in place of --ranks"},         \
    {.name = "axes", .type = SETTING_INTEGER, .argument = "N", .min = 1, .max = 4,                 \
     .help = "The grid's axes, where the run was too small to show them all"},                     \
    {.name = "boundaries", .type = SETTING_CHOICE, .argument = "auto|open|periodic",               \
     .fallback = "auto", .help = "Whether the grid wraps around"},                                 \
    {.name = "recorded-on", .type = SETTING_TEXT, .argument = "MACHINE.json|unknown",              \
     .help = "The machine that the runs were on, if it is not --machine"},                         \
    {.name = "latency", .type = SETTING_NUMBER, .argument = "FACTOR", .fallback = "1",             \
     .min = 1e-6, .max = 1e6, .help = "Multiply the latency between nodes"},                       \
    {.name = "bandwidth", .type = SETTING_NUMBER, .argument = "FACTOR", .fallback = "1",           \
     .min = 1e-6, .max = 1e6, .help = "Multiply the bandwidth between nodes"},                     \
    {.name = "algorithm", .type = SETTING_TEXT, .argument = "CALL=NAME",                           \
     .help = "A collective's algorithm, as in allreduce=ring. May be repeated"},                   \
    {.name = "staging", .type = SETTING_CHOICE, .argument = "auto|host|gpu-aware",                 \
     .fallback = "auto", .help = "Whether a GPU's messages are copied through the host"},          \
    {.name = "term", .type = SETTING_TEXT, .argument = "PART=FORMULA",                             \
     .help = "Replace a part's time a step, as in 'collectives=22.1us*nodes+146us'. May be "       \
             "repeated"},                                                                          \
    {.name = "iterations", .type = SETTING_INTEGER, .argument = "N", .min = 1, .max = 1e15,        \
     .help = "The steps that each run made, if its loop was not found or was miscounted"},         \
    {.name = "efficiency", .type = SETTING_NUMBER, .argument = "PERCENT", .fallback = "50",        \
     .min = 1, .max = 100, .help = "The efficiency below which scaling stops paying"}
// clang-format on

/* Returns an exit status. */
int predict_scaling(const struct settings *settings, FILE *out, struct error *err);

#endif
