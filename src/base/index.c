/* A hash table that numbers keys in the order first seen. */
#include "base/index.h"

#include "base/hash.h"
#include "base/memory.h"

#include <stdlib.h>

static size_t first_slot(uint64_t high, uint64_t low)
{
    return hash_mix(high * 0x9e3779b97f4a7c15ULL + low);
}

static uint32_t *slot_of(const struct index *index, uint64_t high, uint64_t low)
{
    for (size_t at = first_slot(high, low);; at++) {
        uint32_t *slot = &index->slots[at & index->mask];
        if (!*slot)
            return slot;
        const struct index_key *key = &index->keys.items[*slot - 1];
        if (key->high == high && key->low == low)
            return slot;
    }
}

static void grow(struct index *index)
{
    size_t size = index->slots ? 2 * (index->mask + 1) : 16;
    free(index->slots);
    index->slots = xcalloc_dense(size, sizeof *index->slots);
    index->mask = size - 1;
    /* The keys all differ, so none is fetched to be compared. */
    for (size_t i = 0; i < index->keys.count; i++) {
        size_t at = first_slot(index->keys.items[i].high, index->keys.items[i].low);
        while (index->slots[at & index->mask])
            at++;
        index->slots[at & index->mask] = (uint32_t)i + 1;
    }
}

uint32_t index_find(const struct index *index, uint64_t high, uint64_t low)
{
    return index->slots ? *slot_of(index, high, low) - 1 : INDEX_NONE;
}

uint32_t index_add(struct index *index, uint64_t high, uint64_t low, bool *added)
{
    if (!index->slots || 2 * index->keys.count > index->mask)
        grow(index);
    uint32_t *slot = slot_of(index, high, low);
    if (added)
        *added = !*slot;
    if (!*slot) {
        VEC_PUSH(&index->keys, (struct index_key){high, low});
        *slot = (uint32_t)index->keys.count;
    }
    return *slot - 1;
}

void index_clear(struct index *index)
{
    free(index->keys.items);
    free(index->slots);
    *index = (struct index){0};
}
