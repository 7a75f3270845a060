/* The options of `sonde top`, which the screen's own executable takes too. */
#ifndef SONDE_CLI_TOP_OPTIONS_H
#define SONDE_CLI_TOP_OPTIONS_H

#include "base/settings.h"
#include "report/top/top.h"

#define INSTALL_TOP "libexec/sonde/sonde-top"

static const struct setting top_options[] = {
    {.name = "sort",
     .letter = 's',
     .type = SETTING_CHOICE,
     .argument = TOP_SORT_CHOICES,
     .fallback = "rank",
     .help = "The column to sort by; wait is the time in the current call"},
    {.name = "nodes", .type = SETTING_SWITCH, .help = "Show a line for each node, not each rank"},
    {.name = "refresh",
     .type = SETTING_SECONDS,
     .argument = "SECONDS",
     .fallback = "1",
     .min = 0.1,
     .max = 3600,
     .help = "Time between looks at the run"},
    {.name = "once", .type = SETTING_SWITCH, .help = "Print one snapshot, even on a terminal"},
    {0},
};

#endif
