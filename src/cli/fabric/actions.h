/* The actions of `sonde fabric`, and what they share. */
#ifndef SONDE_CLI_FABRIC_ACTIONS_H
#define SONDE_CLI_FABRIC_ACTIONS_H

#include "cli/command.h"
#include "fabric/json.h"
#include "fabric/live.h"

struct fabric_request {
    const struct settings *settings;
    char **operands; /* after the action's name */
    int operand_count;
    bool json;
    struct live_options live;
};

/* Each returns an exit status, or -1 for a failure. */
int fabric_discover(const struct fabric_request *request, struct error *err);
int fabric_show_counters(const struct fabric_request *request, struct error *err);
int fabric_show_route(const struct fabric_request *request, struct error *err);
int fabric_show_jobs(const struct fabric_request *request, struct error *err);
int fabric_watch(const struct fabric_request *request, struct error *err);

/* The fabric of --from, or else the live one, with its labels. With `live`, the poller is left
 * running there. */
struct fabric *fabric_load(const struct fabric_request *request, struct fabric_live **live,
                           struct error *err);

/* Prints the document and releases it. */
int fabric_print_json(json_t *document, struct error *err);

void fabric_print_caveats(unsigned caveats);

#endif
