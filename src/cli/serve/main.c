/* sonde-server: what `sonde serve` and `sonde access` become. */
#include "cli/command.h"
#include "cli/serve/manage.h"
#include "server/server.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    KEPT_BLOCK_BYTES = 32 << 20
};

static void say(const char *text)
{
    command_say("%s", text);
}

static int serve(const struct settings *settings, struct error *err)
{
    if (server_check_settings(settings, err) != 0)
        return EXIT_USAGE;
    /* Every commit frees what the next one needs, and faulting it in again costs more than the
     * copies that fill it. */
    mallopt(M_MMAP_THRESHOLD, KEPT_BLOCK_BYTES);
    mallopt(M_TRIM_THRESHOLD, 2 * KEPT_BLOCK_BYTES);
    /* Each request frees small blocks and large ones, and a large one sweeps the fast bins. */
    mallopt(M_MXFAST, 0);
    struct server *server = server_create(settings, say, err);
    if (!server)
        return EXIT_FAILURE;
    command_say("serving %s", server->url);
    if (server->login_key[0])
        printf("%s/login?key=%s\n", server->url, server->login_key);
    fflush(stdout);
    server_run(server);
    server_destroy(server);
    return EXIT_SUCCESS;
}

/* `sonde` has already answered --help and warned of mistyped settings. */
int main(int argc, char **argv)
{
    bool serving = argc > 1 && strcmp(argv[1], "serve") == 0;
    if (!serving && (argc < 2 || strcmp(argv[1], "access") != 0)) {
        command_say("this program is started by 'sonde serve' and 'sonde access'");
        return EXIT_USAGE;
    }
    struct error err = {""};
    struct settings *settings = settings_parse(argv[1], NULL, argc - 2, argv + 2, false, &err);
    int status = EXIT_USAGE;
    if (settings)
        status = serving ? serve(settings, &err) : manage_access(settings, &err);
    settings_destroy(settings);
    if (status != EXIT_SUCCESS)
        command_say("%s", err.text);
    return command_finish(status);
}
