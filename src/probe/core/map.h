/* A hash table from two words to a pointer, for one thread at a time. A zeroed map is empty. */
#ifndef SONDE_PROBE_CORE_MAP_H
#define SONDE_PROBE_CORE_MAP_H

#include "probe/core/probe.h"

struct map_entry {
    uint64_t first, second;
    void *value; /* NULL in an empty slot */
};

struct map {
    struct map_entry *entries;
    uint32_t mask, count;
};

PROBE_INLINE uint32_t map_hash(uint64_t first, uint64_t second)
{
    return (uint32_t)((first * 0x9e3779b97f4a7c15ULL + second * 0xc2b2ae3d27d4eb4fULL) >> 36);
}

/* The key's slot, or the empty one where it would go. The map must have slots. */
PROBE_INLINE struct map_entry *map_slot(const struct map *map, uint64_t first, uint64_t second)
{
    for (uint32_t at = map_hash(first, second);; at++) {
        struct map_entry *entry = &map->entries[at & map->mask];
        if (LIKELY(entry->first == first && entry->second == second) || !entry->value)
            return entry;
    }
}

PROBE_INLINE void *map_find(const struct map *map, uint64_t first, uint64_t second)
{
    return LIKELY(map->entries) ? map_slot(map, first, second)->value : NULL;
}

/* Adds or replaces. False when memory has run out. */
bool map_put(struct map *map, uint64_t first, uint64_t second, void *value);

/* Removes the key and returns its value, or NULL. */
void *map_take(struct map *map, uint64_t first, uint64_t second);

/* With linear probing, whether the entry at `at`, whose hash is `home`, may move back to `hole`. */
PROBE_INLINE bool map_may_fill(uint32_t hole, uint32_t at, uint32_t home, uint32_t mask)
{
    return ((at - home) & mask) >= ((at - hole) & mask);
}

#endif
