/* Command lines, whose options have small languages of their own: lists, grids, nodes and terms.
 *
 * The first line is a subcommand, and each other is NAME=VALUE or NAME. Only the options below are
 * passed, and no value with a slash, so that nothing outside the scratch folder is touched. */
#include "harness.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_NUMBER = 300 /* larger ones are only slower, until they pass every limit */
};

static const struct {
    const char *name, *start, *options;
} commands[] = {
    {"place", "place " SEED("matrix", "edges") " --quick",
     " per-node format nodes hosts per-switch switch threads topology io-ranks io-layout "
     "io-per-node shapes by-node program "},
    {"predict", "predict " FIXTURE_RUN " --machine " SEED("machine", "network") " --ranks 8",
     " format ranks scaling per-node placement grid axes boundaries latency bandwidth algorithm "
     "staging term iterations efficiency "},
    {"report", "report " FIXTURE_RUN,
     " format by node rank section summary all step region from to "},
    {"grid-order", "grid-order",
     " row-major column-major grid cell snake hilbert per-line max-ranks "},
};

/* Whether the numbers in a value would multiply to a long, but legal, piece of work. */
static bool is_slow(const char *value)
{
    double product = 1;
    for (char *end; *(value += strcspn(value, "0123456789")); value = end) {
        double number = (double)strtoull(value, &end, 10);
        product *= number > 1 && number < 1e9 ? number : 1;
    }
    return product > (double)MOST_NUMBER * MOST_NUMBER;
}

static bool is_allowed(const char *line, const char *options)
{
    char *name = xformat(" %.*s ", (int)strcspn(line, "= "), line);
    bool allowed = strstr(options, name) && !strchr(line, '/') && !is_slow(line);
    free(name);
    return allowed;
}

static bool run(char *text, size_t length)
{
    (void)length;
    const char *name = strsep(&text, "\n");
    size_t chosen = 0;
    while (chosen < COUNT_OF(commands) && strcmp(commands[chosen].name, name) != 0)
        chosen++;
    if (chosen == COUNT_OF(commands))
        return false;
    struct buffer words = {0};
    buffer_printf(&words, "%s", commands[chosen].start);
    for (size_t i = 0; i < words.length; i++)
        if (words.data[i] == ' ')
            words.data[i] = '\n';
    for (const char *line; (line = strsep(&text, "\n"));)
        if (is_allowed(line, commands[chosen].options))
            buffer_printf(&words, "\n--%s", line);
    bool taken = fuzz_sonde_words(buffer_text(&words), "\n");
    free(words.data);
    return taken;
}

const struct fuzz_target fuzz_options = {"options", run};
