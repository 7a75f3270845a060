/* The work of `sonde access`. */
#ifndef SONDE_CLI_SERVE_MANAGE_H
#define SONDE_CLI_SERVE_MANAGE_H

#include "base/settings.h"

/* Returns the exit status. */
int manage_access(const struct settings *settings, struct error *err);

#endif
