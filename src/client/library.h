/* Opens a shared library that a node may lack. */
#ifndef SONDE_CLIENT_LIBRARY_H
#define SONDE_CLIENT_LIBRARY_H

#include "base/error.h"

#include <stddef.h>

struct library_function {
    const char *name; /* NULL ends a table */
    size_t offset;    /* of its pointer in the caller's struct */
};

/* Fills `pointers` from the first of `files`, which ends with NULL, that has every function. The
 * library stays open until the process ends. */
int library_open(const char *const *files, const struct library_function *functions, void *pointers,
                 struct error *err);

#endif
