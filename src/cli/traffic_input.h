/* Loads a command's RUN|MATRIX operands. The command needs SELECTION_OPTIONS. */
#ifndef SONDE_CLI_TRAFFIC_INPUT_H
#define SONDE_CLI_TRAFFIC_INPUT_H

#include "base/settings.h"
#include "profile/graph/comm_graph.h"

struct traffic_input {
    struct profile *profile; /* NULL for a matrix */
    struct comm_graph *graph;
};

/* Returns an exit status, with a message in `err` unless it is EXIT_SUCCESS. Says on standard error
 * what the graph lacks. */
int traffic_input_load(const struct settings *settings, struct traffic_input *input,
                       struct error *err);
void traffic_input_clear(struct traffic_input *input);

#endif
