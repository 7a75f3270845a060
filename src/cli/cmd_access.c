/* `sonde access`: the server's users and tokens. */
#include "cli/command.h"
#include "cli/hand_over.h"

static int run(const struct settings *settings, struct error *err)
{
    return hand_over_to_server("access", settings, err);
}

const struct command cmd_access = {
    .name = "access",
    .summary = "Manage the server's users and tokens",
    .usage = "list\n"
             "password USER\n"
             "role USER user|agent|admin\n"
             "remove USER\n"
             "token USER [user|agent|admin [LABEL]]\n"
             "revoke TOKEN-ID",
    .description = "Works on the server's store, so it needs the same --data or --store and no "
                   "credential. A running server follows within a second.\n"
                   "'password' asks for the password on a terminal, or else reads a line of "
                   "standard input. 'token' prints a new token, which cannot be shown again.",
    .examples = "# An administrator who logs in with a password\n"
                "sonde access password ada && sonde access role ada admin\n"
                "# A token for the nodes' agents\n"
                "sonde access token nodes agent",
    .min_operands = 1,
    .max_operands = 4,
    .run = run,
};
