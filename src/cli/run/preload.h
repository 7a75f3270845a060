/* Putting the probe into LD_PRELOAD. */
#ifndef SONDE_CLI_RUN_PRELOAD_H
#define SONDE_CLI_RUN_PRELOAD_H

#include "base/error.h"

/* LD_PRELOAD's new value, which the caller frees: the user's libraries, then the probe. */
char *preload_value(struct error *err);

#endif
