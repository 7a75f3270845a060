/* The halo solver's command line. */
#include "options.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_SIDE = 40000,
    MAX_NUMBER = 1000000000
}; /* a face's points must fit an MPI count */

const char options_usage[] =
    "usage: halo [OPTION...]\n"
    "  --size N|X,Y,Z       points of the whole problem along each axis (96)\n"
    "  --steps N            Jacobi sweeps (500)\n"
    "  --check-every N      sweeps between residuals (1)\n"
    "  --grid X,Y,Z         ranks along each axis; 0 leaves an axis to MPI (0,0,0)\n"
    "  --periodic           join the opposite faces of the cube\n"
    "  --imbalance PERCENT  extra work for the slow rank (0)\n"
    "  --slow-rank RANK     which rank that is (1, or 0 when alone)\n";

/* Reads `count` numbers separated by commas, or one that stands for them all. */
static bool parse_numbers(const char *text, int *numbers, int count, long min, long max)
{
    bool single = !strchr(text, ',');
    for (int i = 0; i < count; i++) {
        char *end;
        long number = strtol(text, &end, 10);
        char separator = single || i == count - 1 ? '\0' : ',';
        if (end == text || *end != separator || number < min || number > max)
            return false;
        numbers[i] = (int)number;
        if (!single)
            text = end + 1;
    }
    return true;
}

static bool parse_value(struct options *options, const char *name, const char *value)
{
    const struct {
        const char *name;
        int *numbers;
        int count;
        long min, max;
    } table[] = {
        {"--size", options->size, AXES, 1, MAX_SIDE},
        {"--grid", options->grid, AXES, 0, MAX_SIDE},
        {"--steps", &options->steps, 1, 1, MAX_NUMBER},
        {"--check-every", &options->check_every, 1, 1, MAX_NUMBER},
        {"--imbalance", &options->imbalance, 1, 0, MAX_NUMBER},
        {"--slow-rank", &options->slow_rank, 1, 0, MAX_NUMBER},
    };
    for (size_t i = 0; i < sizeof table / sizeof *table; i++) {
        if (strcmp(name, table[i].name) == 0)
            return parse_numbers(value, table[i].numbers, table[i].count, table[i].min,
                                 table[i].max);
    }
    return false;
}

const char *options_parse(struct options *options, int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        const char *name = argv[i];
        if (strcmp(name, "--periodic") == 0)
            options->periodic = true;
        else if (strcmp(name, "--help") == 0)
            options->help = true;
        else if (++i == argc || !parse_value(options, name, argv[i]))
            return name;
    }
    return NULL;
}
