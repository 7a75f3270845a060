/* The halo solver's command line. */
#ifndef HALO_OPTIONS_H
#define HALO_OPTIONS_H

#include <stdbool.h>

enum {
    AXES = 3
};

struct options {
    int size[AXES]; /* points of the whole problem */
    int grid[AXES]; /* ranks along each axis; 0 leaves the choice to MPI */
    int steps;
    int check_every; /* steps between residuals */
    int imbalance;   /* the slow rank's extra work, in percent */
    int slow_rank;
    bool periodic;
    bool help;
};

extern const char options_usage[];

/* Returns NULL, or the argument that is wrong. */
const char *options_parse(struct options *options, int argc, char **argv);

#endif
