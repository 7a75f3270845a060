/* The probe's private memory, apart from the program's heap. Lock-free, safe in a signal handler.
 */
#ifndef SONDE_PROBE_CORE_POOL_H
#define SONDE_PROBE_CORE_POOL_H

#include <stddef.h>

enum {
    POOL_LARGE = 16384 /* blocks from this size up return to the system */
};

/* Zeroed and aligned to a cache line, or NULL. Keeps errno. */
void *pool_take(size_t bytes);

/* Takes NULL. A small block is not used again, so what comes and goes needs its own free list. */
void pool_give_back(void *block, size_t bytes);

#endif
