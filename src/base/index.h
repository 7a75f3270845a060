/* A hash table that numbers 128-bit keys 0, 1, 2... in the order first seen. The values live in
 * the caller's own array. A zeroed index is empty. */
#ifndef SONDE_BASE_INDEX_H
#define SONDE_BASE_INDEX_H

#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

#define INDEX_NONE UINT32_MAX

struct index_key {
    uint64_t high, low;
};

struct index {
    VEC(struct index_key) keys; /* by number */
    uint32_t *slots;            /* number + 1, or 0 */
    size_t mask;
};

/* The key's number, or INDEX_NONE. */
uint32_t index_find(const struct index *index, uint64_t high, uint64_t low);

/* The key's number, which is new if `*added` (optional) is set. */
uint32_t index_add(struct index *index, uint64_t high, uint64_t low, bool *added);

/* Frees the memory and leaves the index empty. */
void index_clear(struct index *index);

#endif
