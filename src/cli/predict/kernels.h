/* The two forms of `sonde predict` that concern GPU kernels alone. */
#ifndef SONDE_CLI_PREDICT_KERNELS_H
#define SONDE_CLI_PREDICT_KERNELS_H

#include "analysis/predict/kernels/kernel_model.h"
#include "base/settings.h"
#include "profile/profile.h"

#include <stdio.h>

/* Rows for the command's table of options. */
// clang-format off
#define KERNEL_OPTIONS                                                                             \
    {.name = "kernels", .type = SETTING_TEXT, .argument = "FILE",                                  \
     .help = "The kernels' counters: ncu's or nvprof's CSV, or gpuroofperf's JSON. May be repeated"}, \
    {.name = "gpu", .type = SETTING_TEXT, .argument = "FILE",                                      \
     .help = "The GPU to predict for: a machine file, or a gpuroofperf table"},                    \
    {.name = "gpu-name", .type = SETTING_TEXT, .argument = "TEXT",                                 \
     .help = "Part of the name of the GPU to take from a table of several"},                       \
    {.name = "profiled-on", .type = SETTING_TEXT, .argument = "FILE",                              \
     .help = "The GPU that the kernels were timed on, so that their times can be scaled"},         \
    {.name = "model", .type = SETTING_CHOICE, .argument = "scaled|counters|roofline",              \
     .fallback = "scaled",                                                                         \
     .help = "Scale measured times where that is possible, use the counters alone, or use the "    \
             "published roofline model"},                                                          \
    {.name = "ncu-command", .type = SETTING_SWITCH,                                                \
     .help = "Print the ncu command that profiles the run's main kernels"},                        \
    {.name = "kernel-share", .type = SETTING_NUMBER, .argument = "PERCENT", .fallback = "99",      \
     .min = 1, .max = 100, .help = "The share of GPU time that those kernels must make up"}
// clang-format on

/* What --kernels, --gpu, --profiled-on and --model name. */
struct kernel_inputs {
    struct kernel_profile profile;
    struct gpu_speeds gpu, other;
    const struct gpu_speeds *profiled_on; /* NULL if that GPU's speeds are unknown */
    enum kernel_model model;
};

/* `gpu_path` is the target's file. Clear `inputs->profile` afterwards, even on failure. */
int kernel_inputs_load(struct kernel_inputs *inputs, const struct settings *settings,
                       const char *gpu_path, struct error *err);

/* Each returns 0 or -1. `format` is "text" or "json". */
int predict_kernels(const struct settings *settings, const char *format, FILE *out,
                    struct error *err);
int predict_ncu_command(const struct settings *settings, const struct profile *profile, FILE *out,
                        struct error *err);

#endif
