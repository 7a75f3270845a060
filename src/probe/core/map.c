/* A hash table from two words to a pointer. */
#include "probe/core/map.h"

#include "probe/core/pool.h"

static bool grow(struct map *map)
{
    uint32_t old_slots = map->entries ? map->mask + 1 : 0;
    uint32_t slots = old_slots ? 2 * old_slots : 64;
    struct map larger = {pool_take(slots * sizeof *map->entries), slots - 1, map->count};
    if (!larger.entries)
        return false;
    for (uint32_t i = 0; i < old_slots; i++) {
        const struct map_entry *entry = &map->entries[i];
        if (entry->value)
            *map_slot(&larger, entry->first, entry->second) = *entry;
    }
    pool_give_back(map->entries, old_slots * sizeof *map->entries);
    *map = larger;
    return true;
}

bool map_put(struct map *map, uint64_t first, uint64_t second, void *value)
{
    if ((!map->entries || 2 * map->count >= map->mask) && !grow(map))
        return false;
    struct map_entry *entry = map_slot(map, first, second);
    map->count += !entry->value;
    *entry = (struct map_entry){first, second, value};
    return true;
}

void *map_take(struct map *map, uint64_t first, uint64_t second)
{
    void *value = map_find(map, first, second);
    if (!value)
        return NULL;
    struct map_entry *entries = map->entries;
    uint32_t mask = map->mask, hole = (uint32_t)(map_slot(map, first, second) - entries);
    for (uint32_t at = (hole + 1) & mask; entries[at].value; at = (at + 1) & mask) {
        if (map_may_fill(hole, at, map_hash(entries[at].first, entries[at].second), mask)) {
            entries[hole] = entries[at];
            hole = at;
        }
    }
    entries[hole] = (struct map_entry){0};
    map->count--;
    return value;
}
