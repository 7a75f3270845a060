/* Becomes the server's executable. */
#include "cli/hand_over.h"

#include "base/install.h"
#include "base/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

int hand_over_to_server(const char *command, const struct settings *settings, struct error *err)
{
    char *program = install_path(INSTALL_SERVER, NULL);
    if (!program) {
        error_set(err, "this Sonde was built without the server: install libevent-dev, libssl-dev, "
                       "libsodium-dev, libmunge-dev, libsqlite3-dev and libcurl4-openssl-dev, and "
                       "build it again");
        return EXIT_FAILURE;
    }
    int count;
    char **operands = settings_operands(settings, &count);
    const char **arguments = (const char **)xcalloc((size_t)count + 4, sizeof *arguments);
    arguments[0] = program;
    arguments[1] = command;
    arguments[2] = "--";
    for (int i = 0; i < count; i++)
        arguments[3 + i] = operands[i];
    settings_export(settings);
    execv(program, (char *const *)arguments);
    error_system(err, errno, "cannot start %s", program);
    free((void *)arguments);
    free(program);
    return EXIT_FAILURE;
}
