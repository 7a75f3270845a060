/* A communication pattern as text, JSON and Graphviz, for its command and for the report. */
#ifndef SONDE_REPORT_PATTERN_VIEW_H
#define SONDE_REPORT_PATTERN_VIEW_H

#include "analysis/pattern/pattern.h"

#include <jansson.h>
#include <stdio.h>

/* The meaning, the terms with their shares, and the residual. */
void pattern_view_text(const struct pattern *pattern, FILE *out);

/* Sets the pattern's keys in `object`. A term with more than `most_members` lists none. */
void pattern_view_json(const struct pattern *pattern, size_t most_members, json_t *object);

/* The search tree. */
void pattern_view_dot(const struct pattern *pattern, FILE *out);

/* Each member's coordinates on the main grid, which must exist, as CSV. */
void pattern_view_coordinates(const struct pattern *pattern, FILE *out);

#endif
