/* From a stream's own ids to positions in an array. A zeroed map is empty. */
#ifndef SONDE_PROFILE_ID_MAP_H
#define SONDE_PROFILE_ID_MAP_H

#include "base/index.h"

/* Ids usually count from 1 and index an array; any others are hashed, whatever their size. */
struct id_map {
    VEC(uint32_t) dense; /* value + 1 */
    struct index index;
    VEC(uint32_t) sparse;
    size_t defined;
};

void id_map_set(struct id_map *map, uint32_t id, uint32_t value);
void id_map_clear(struct id_map *map);

/* The value, or INDEX_NONE. */
static inline uint32_t id_map_get(const struct id_map *map, uint32_t id)
{
    if (id < map->dense.count && map->dense.items[id])
        return map->dense.items[id] - 1;
    uint32_t at = map->sparse.count ? index_find(&map->index, 0, id) : INDEX_NONE;
    return at == INDEX_NONE ? INDEX_NONE : map->sparse.items[at];
}

#endif
