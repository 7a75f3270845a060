/* Passes a command on to the server's executable, which has the libraries that it needs. */
#ifndef SONDE_CLI_HAND_OVER_H
#define SONDE_CLI_HAND_OVER_H

#include "base/settings.h"

/* Shared settings go in the environment, and operands follow the command's name. Returns an exit
 * status only if it fails. */
int hand_over_to_server(const char *command, const struct settings *settings, struct error *err);

#endif
