/* Loads a command's RUN|MATRIX operands. */
#include "cli/traffic_input.h"

#include "base/memory.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/selection.h"

#include <stdlib.h>

static int load_run(const struct settings *settings, const char *run, struct traffic_input *input,
                    struct error *err)
{
    int status = selection_load(settings, run, &input->profile, err);
    if (status != EXIT_SUCCESS)
        return status;
    selection_mention(input->profile);
    input->graph = comm_graph_from_profile(input->profile);
    if (input->graph->omitted_bytes > 0)
        command_say("%s is left out: it went to another group of processes, or its peers were "
                    "folded together",
                    units_bytes(input->graph->omitted_bytes).text);
    return EXIT_SUCCESS;
}

int traffic_input_load(const struct settings *settings, struct traffic_input *input,
                       struct error *err)
{
    static const char *const for_runs[] = {"step", "region", "from", "to"};
    int count;
    char **operands = settings_operands(settings, &count);
    *input = (struct traffic_input){0};
    if (count == 1 && comm_graph_is_run(operands[0]))
        return load_run(settings, operands[0], input, err);

    for (size_t i = 0; i < COUNT_OF(for_runs); i++) {
        if (settings_given(settings, for_runs[i])) {
            error_set(err, "--%s needs a run, and %s is not one", for_runs[i], operands[0]);
            return EXIT_USAGE;
        }
    }
    input->graph = comm_graph_read((const char *const *)operands, (size_t)count, err);
    return input->graph ? EXIT_SUCCESS : EXIT_FAILURE;
}

void traffic_input_clear(struct traffic_input *input)
{
    comm_graph_destroy(input->graph);
    profile_destroy(input->profile);
    *input = (struct traffic_input){0};
}
