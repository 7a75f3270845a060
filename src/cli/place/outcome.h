/* What `sonde place` found, and how it is shown. */
#ifndef SONDE_CLI_PLACE_OUTCOME_H
#define SONDE_CLI_PLACE_OUTCOME_H

#include "analysis/placement/shapes.h"
#include "report/placement/launcher.h"

#include <jansson.h>
#include <stdio.h>

struct outcome {
    const struct comparison *comparison;
    const range_set *servers;
    struct launch_plan plan;
    struct launch_text text;
    shape_list shapes;
    bool by_node;   /* show a row for each node */
    bool file_made; /* else the file went to standard output */
};

void outcome_print(const struct outcome *outcome, FILE *out);

/* The caller releases the document. */
json_t *outcome_json(const struct outcome *outcome);

#endif
