/* From a stream's own ids to positions in an array. */
#include "profile/id_map.h"

#include <stdlib.h>

void id_map_set(struct id_map *map, uint32_t id, uint32_t value)
{
    if (id < 4 * ++map->defined + 256) {
        VEC_EXTEND(&map->dense, (size_t)id + 1);
        map->dense.items[id] = value + 1;
        return;
    }
    uint32_t at = index_add(&map->index, 0, id, NULL);
    VEC_EXTEND(&map->sparse, (size_t)at + 1);
    map->sparse.items[at] = value;
}

void id_map_clear(struct id_map *map)
{
    free(map->dense.items);
    free(map->sparse.items);
    index_clear(&map->index);
    *map = (struct id_map){0};
}
