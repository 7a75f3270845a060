/* "Did you mean": the known word nearest to a mistyped one. */
#ifndef SONDE_BASE_SUGGEST_H
#define SONDE_BASE_SUGGEST_H

#include "base/error.h"

#include <stddef.h>

/* Start as {.typed = word}. */
struct suggestion {
    const char *typed;
    const char *best; /* NULL while no candidate is near enough */
    size_t distance;
};

/* Letter case, and the difference between '-' and '_', count for nothing. */
void suggestion_consider(struct suggestion *suggestion, const char *candidate);

/* Adds "; did you mean PREFIXbest?" to the message if there is a best. Returns -1. */
int suggestion_explain(const struct suggestion *suggestion, const char *prefix, struct error *err);

#endif
