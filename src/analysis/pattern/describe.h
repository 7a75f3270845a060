/* A pattern in words. The caller frees each text. */
#ifndef SONDE_ANALYSIS_PATTERN_DESCRIBE_H
#define SONDE_ANALYSIS_PATTERN_DESCRIBE_H

#include "analysis/pattern/pattern.h"

/* As in "13.4 kB * broadcast(root 0)". `ranks` is the size of the job. */
char *pattern_term_text(const struct pattern_term *term, int32_t ranks);

/* The same without the factor. */
char *pattern_term_shape(const struct pattern_term *term, int32_t ranks);

/* The terms, joined by " + ". */
char *pattern_expression(const struct pattern *pattern);

/* One plain sentence on what the pattern means. */
char *pattern_meaning(const struct pattern *pattern);

/* A sentence on the degree and locality of the pairs that are in no term; NULL with none. */
char *pattern_residual_text(const struct pattern *pattern);

/* "row", "column", "plane" or "block" for a collective within slices of a grid; else NULL. */
const char *pattern_slice_name(const struct pattern_term *term);

/* Sets a term's bytes, pairs and scale from its directions. */
void pattern_term_sum(struct pattern_term *term);

/* Ranks whose numbers differ by no more than this count as near. */
static inline int32_t pattern_near_distance(int32_t ranks)
{
    return ranks >= 32 ? ranks / 16 : 1;
}

#endif
