/* What the probes of a run must know about sampling before they start. */
#ifndef SONDE_CLI_RUN_SAMPLER_H
#define SONDE_CLI_RUN_SAMPLER_H

#include "base/settings.h"

/* Sets environment variables. */
void sampler_export(const struct settings *settings);

#endif
