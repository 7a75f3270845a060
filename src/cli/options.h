/* Rows that several commands have in their tables of options. */
#ifndef SONDE_CLI_OPTIONS_H
#define SONDE_CLI_OPTIONS_H

#include "base/settings.h"

// clang-format off
/* `choices` as in "text|json", of which `usual` is the default. */
#define FORMAT_OPTION(choices, usual, description)                                                 \
    {.name = "format", .letter = 'f', .type = SETTING_CHOICE, .argument = (choices),               \
     .fallback = (usual), .help = (description)}

/* For output_file_open. */
#define OUTPUT_OPTION                                                                              \
    {.name = "output", .letter = 'o', .type = SETTING_TEXT, .argument = "FILE",                    \
     .help = "Write to this file instead of standard output"}
// clang-format on

#endif
