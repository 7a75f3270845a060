/* A comparison of placements as text and JSON, for `sonde place` and the report alike. */
#ifndef SONDE_REPORT_PLACEMENT_COMPARISON_VIEW_H
#define SONDE_REPORT_PLACEMENT_COMPARISON_VIEW_H

#include "analysis/placement/comparison.h"

#include <jansson.h>
#include <stdio.h>

/* The table, and a verdict. */
void comparison_print(const struct comparison *comparison, FILE *out);

/* Sets the totals, and `placements` with an object for each row. */
void comparison_put(const struct comparison *comparison, json_t *object);

/* An object for one node of a row. `host` may be NULL. */
json_t *comparison_node_json(const struct placement *row, int32_t node, const char *host);

json_t *json_of_numbers(const int32_t *numbers, int32_t count);

#endif
