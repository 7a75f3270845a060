/* Finds the numbering in which some links are exactly a known pattern's. */
#ifndef SONDE_ANALYSIS_PATTERN_MATCH_H
#define SONDE_ANALYSIS_PATTERN_MATCH_H

#include "analysis/pattern/hunt.h"
#include "analysis/pattern/links.h"

/* The rank for each cell of `terms`, such that their pairs are the links of `members` and the pairs
 * of a direction weigh about the same; or NULL. The terms have as many cells as `members`, use each
 * pair both ways, and share none. The caller frees the result. */
int32_t *match_terms(struct hunt *hunt, const struct links *links,
                     const struct pattern_grid *members, const struct pattern_term *terms,
                     size_t count);

/* Tries the usual stencils and butterflies that have as many links as `component`. This finds what
 * is too small or too dense to be grown, provided that no link is missing. */
void match_offer_usual(struct hunt *hunt, const struct links *links, const bool *component);

#endif
