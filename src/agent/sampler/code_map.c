/* A process's executable mappings over time. */
#include "agent/sampler/code_map.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

enum {
    MOST_MAPPINGS = 4096 /* a compiler at run time can make any number */
};

void code_map_add(struct code_map *map, struct code_mapping mapping)
{
    if (map->list.count >= MOST_MAPPINGS)
        return;
    size_t at = map->list.count;
    VEC_PUSH(&map->list, mapping);
    for (; at > 0 && map->list.items[at - 1].time > mapping.time; at--)
        map->list.items[at] = map->list.items[at - 1];
    map->list.items[at] = mapping;
}

/* A line is "from-to rwxp offset major:minor inode path". */
static void add_line(struct code_map *map, struct images *images, char *line)
{
    char *at;
    uint64_t from = strtoull(line, &at, 16);
    uint64_t to = *at == '-' ? strtoull(at + 1, &at, 16) : 0;
    if (to <= from || strlen(at) < strlen(" r-xp") || at[3] != 'x')
        return;
    uint64_t offset = strtoull(at + strlen(" r-xp"), &at, 16);
    unsigned major = (unsigned)strtoul(at, &at, 16);
    unsigned minor = *at == ':' ? (unsigned)strtoul(at + 1, &at, 16) : 0;
    uint64_t inode = strtoull(at, &at, 10);
    at += strspn(at, " ");
    at[strcspn(at, "\n")] = '\0';
    struct image *image = images_find(images, at, makedev(major, minor), inode);
    code_map_add(map, (struct code_mapping){0, from, to - from, offset, image});
}

void code_map_read(struct code_map *map, struct images *images, int pid)
{
    char *path = xformat("/proc/%d/maps", pid);
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return;
    struct code_map found = {0};
    char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, file) > 0)
        add_line(&found, images, line);
    free(line);
    fclose(file);
    if (found.list.count) {
        free(map->list.items);
        *map = found;
    }
}

static bool replaced(const struct code_map *map, size_t number)
{
    const struct code_mapping *old = &map->list.items[number];
    for (size_t i = number + 1; i < map->list.count; i++) {
        const struct code_mapping *later = &map->list.items[i];
        if (later->address <= old->address &&
            later->address + later->length >= old->address + old->length)
            return true;
    }
    return false;
}

void code_map_prune(struct code_map *map)
{
    size_t kept = 0;
    for (size_t i = 0; i < map->list.count; i++)
        if (!replaced(map, i))
            map->list.items[kept++] = map->list.items[i];
    map->list.count = kept;
}

struct image *code_map_find(const struct code_map *map, uint64_t address, int64_t time,
                            uint64_t *offset)
{
    for (size_t i = map->list.count; i-- > 0;) {
        const struct code_mapping *mapping = &map->list.items[i];
        if (address - mapping->address < mapping->length && mapping->time <= time) {
            *offset = address - mapping->address + mapping->offset;
            return mapping->image;
        }
    }
    *offset = 0;
    return NULL;
}
