/* The regions that a program marks. Any call from any thread, in any order, is harmless. */
#ifndef SONDE_PROBE_CORE_REGION_H
#define SONDE_PROBE_CORE_REGION_H

#include <stddef.h>

enum {
    REGION_LONGEST_NAME = 255
};

/* Begins or ends the region whose name ends at a NUL or after `most_bytes`. Keeps errno. */
void region_mark(int begins, const char *name, size_t most_bytes);

#endif
