/* `sonde pattern`: how a program communicates, in one line. */
#include "analysis/pattern/describe.h"
#include "base/json_out.h"
#include "base/output_file.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/options.h"
#include "cli/selection.h"
#include "cli/traffic_input.h"
#include "report/pattern_view.h"

#include <stdlib.h>
#include <string.h>

static const struct setting options[] = {
    FORMAT_OPTION("text|json|dot|coordinates", "text",
                  "What to write: dot draws the search, and coordinates lists each rank's place on "
                  "the grid"),
    OUTPUT_OPTION,
    {.name = "time-limit",
     .type = SETTING_SECONDS,
     .argument = "SECONDS",
     .fallback = "60",
     .min = 1e-6,
     .max = 1e9,
     .help = "Stop searching after this long, and give the best explanation found"},
    SELECTION_OPTIONS,
    {0},
};

static int write_json(const struct pattern *pattern, FILE *out, struct error *err)
{
    json_t *document = json_out_document();
    pattern_view_json(pattern, SIZE_MAX, document);
    int result = json_out_write(document, out, err);
    json_decref(document);
    return result;
}

static int write_format(const struct pattern *pattern, const char *format, FILE *out,
                        struct error *err)
{
    if (strcmp(format, "json") == 0)
        return write_json(pattern, out, err);
    if (strcmp(format, "dot") == 0) {
        pattern_view_dot(pattern, out);
    } else if (strcmp(format, "coordinates") == 0) {
        if (!pattern_main_grid(pattern))
            return error_set(err, "no stencil or sweep was found, so ranks have no coordinates");
        pattern_view_coordinates(pattern, out);
    } else {
        char *expression = pattern_expression(pattern);
        text_paragraph(out, "", "%s", expression);
        free(expression);
        fputc('\n', out);
        pattern_view_text(pattern, out);
    }
    return 0;
}

static int write_pattern(const struct settings *settings, const struct comm_graph *graph,
                         struct error *err)
{
    struct output_file *file = output_file_open(settings_text(settings, "output"), err);
    if (!file)
        return -1;
    struct pattern_options limits = {.seconds = settings_number(settings, "time-limit")};
    struct pattern *pattern = pattern_find(graph, &limits);
    if (pattern->timed_out)
        command_say("the search stopped at its limit of %s; --time-limit gives it longer",
                    units_seconds(limits.seconds).text);
    int result =
        write_format(pattern, settings_text(settings, "format"), output_file_stream(file), err);
    pattern_destroy(pattern);
    if (result == 0)
        return output_file_commit(file, err);
    output_file_discard(file);
    return -1;
}

static int run(const struct settings *settings, struct error *err)
{
    struct traffic_input input;
    int status = traffic_input_load(settings, &input, err);
    if (status == EXIT_SUCCESS && write_pattern(settings, input.graph, err) < 0)
        status = EXIT_FAILURE;
    traffic_input_clear(&input);
    return status;
}

const struct command cmd_pattern = {
    .name = "pattern",
    .summary = "Say in one line how a program communicates",
    .usage = "RUN|MATRIX [--format text|json|dot|coordinates] [-o FILE]",
    .description =
        "Explains the traffic as a short sum of stencils, sweeps, broadcasts, reductions, "
        "many-to-many exchanges, rings, shifts, butterflies, transposes and trees, and shows what "
        "is left. Grids are found whatever the numbering of the ranks.\n\n"
        "MATRIX is an edge list with the columns src, dst and bytes, a dense matrix, a Matrix "
        "Market file, or Open MPI's monitoring files or their folder.",
    .examples = "# Name the pattern of a run\n"
                "sonde pattern melt\n"
                "# Draw the search for a matrix\n"
                "sonde pattern melt.csv --format dot | dot -Tsvg -o search.svg",
    .options = options,
    .min_operands = 1,
    .max_operands = -1,
    .run = run,
};
