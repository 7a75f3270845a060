/* A set of strings, numbered in the order first seen. A zeroed set is empty. */
#ifndef SONDE_BASE_NAMES_H
#define SONDE_BASE_NAMES_H

#include "base/index.h"

struct names {
    VEC(char *) texts; /* by number; each stays where it is until names_clear */
    struct index index;
};

/* The string's number, or INDEX_NONE. */
uint32_t names_find(const struct names *names, const char *text);
uint32_t names_add(struct names *names, const char *text);

/* The set's own copy of the string, added if it is new. */
const char *names_keep(struct names *names, const char *text);

void names_clear(struct names *names);

#endif
