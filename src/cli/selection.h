/* The options that choose which part of a run a command reads, and loading that part. */
#ifndef SONDE_CLI_SELECTION_H
#define SONDE_CLI_SELECTION_H

#include "base/settings.h"
#include "profile/profile.h"

/* Rows for a command's table of options. The functions below need all four. */
// clang-format off
#define SELECTION_OPTIONS                                                                          \
    {.name = "step", .type = SETTING_INTEGER, .argument = "N", .min = 1, .max = UINT32_MAX,        \
     .help = "The step to read, counted from 1 in order of starting. The default is the longest"}, \
    {.name = "region", .type = SETTING_TEXT, .argument = "NAME",                                   \
     .help = "Only this region of the program and those within it, as in solve or solve/halo"},    \
    {.name = "from", .type = SETTING_SECONDS, .argument = "SECONDS", .min = 0, .max = 1e9,         \
     .help = "Only from this long after the step's start, widened to a whole interval"},           \
    {.name = "to", .type = SETTING_SECONDS, .argument = "SECONDS", .min = 1e-9, .max = 1e9,        \
     .help = "Only until this long after the step's start, widened to a whole interval"}
// clang-format on

/* Each returns an exit status, with a message in `err` unless it is EXIT_SUCCESS. */
int selection_read(const struct settings *settings, struct profile_options *options,
                   struct error *err);
int selection_load(const struct settings *settings, const char *run, struct profile **profile,
                   struct error *err);

/* The same, for a command that goes on to analyse sync time or I/O events. */
int selection_load_events(const struct settings *settings, const char *run,
                          struct profile **profile, struct error *err);

/* Says on standard error if there are other steps, or if the run is incomplete or damaged. For
 * commands whose result has no place for that. */
void selection_mention(const struct profile *profile);

#endif
