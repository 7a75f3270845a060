/* Sums by key in a plain array, for the many small tables that each rank has.
 *
 * A row is two 32-bit keys, the second signed, followed by uint64_t counters only. Rows come in
 * much the same order in every frame, so the one after the last is tried first. A short array is
 * kept sorted. To a long one a new key is appended, and it is sorted and merged whenever it fills.
 */
#ifndef SONDE_PROFILE_TALLY_H
#define SONDE_PROFILE_TALLY_H

#include "base/vec.h"

#include <stdint.h>

/* Zeroed at first; one for each array. */
struct tally {
    uint32_t sorted; /* rows */
    uint32_t at;
};

/* A row of the VEC with these keys, to add to. It may not be the only one until TALLY_FINISH. */
#define TALLY_ROW(vec, tally, first, second)                                                       \
    ((vec)->items = tally_place((vec)->items, &(vec)->count, &(vec)->capacity,                     \
                                sizeof *(vec)->items, tally, tally_key(first, second)),            \
     &(vec)->items[(tally)->at])

#define TALLY_FINISH(vec, tally)                                                                   \
    ((vec)->count = tally_merge((vec)->items, (vec)->count, sizeof *(vec)->items, tally))

/* In a finished array: the row, or NULL. */
#define TALLY_FIND(vec, first, second)                                                             \
    tally_find((vec)->items, (vec)->count, sizeof *(vec)->items, tally_key(first, second))

/* Orders as the pair does. */
static inline int64_t tally_key(uint32_t first, int32_t second)
{
    return (int64_t)(first & INT32_MAX) * (INT64_C(1) << 32) + second;
}

struct tally_keys {
    uint32_t first;
    int32_t second;
};

static inline int64_t tally_key_of(const void *row)
{
    struct tally_keys keys;
    __builtin_memcpy(&keys, row, sizeof keys);
    return tally_key(keys.first, keys.second);
}

void *tally_search(void *items, size_t *count, size_t *capacity, size_t size, struct tally *tally,
                   int64_t key) __attribute__((returns_nonnull));

static inline void *tally_place(void *items, size_t *count, size_t *capacity, size_t size,
                                struct tally *tally, int64_t key)
{
    size_t next = (size_t)tally->at + 1;
    if (!items || next >= *count || tally_key_of((const char *)items + next * size) != key)
        return tally_search(items, count, capacity, size, tally, key);
    tally->at++;
    return items;
}

size_t tally_merge(void *items, size_t count, size_t size, struct tally *tally);
const void *tally_find(const void *items, size_t count, size_t size, int64_t key);

#endif
