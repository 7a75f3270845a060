/* Sums by key in a plain array. */
#include "profile/tally.h"

#include <string.h>

struct keys {
    uint32_t first;
    int32_t second;
};

static int64_t key_of(const void *row)
{
    struct keys keys;
    memcpy(&keys, row, sizeof keys);
    return tally_key(keys.first, keys.second);
}

static int compare_rows(const void *a, const void *b)
{
    return COMPARE(key_of(a), key_of(b));
}

static void add_counters(char *to, const char *from, size_t size)
{
    for (size_t at = sizeof(struct keys); at < size; at += sizeof(uint64_t))
        *(uint64_t *)(to + at) += *(const uint64_t *)(from + at);
}

size_t tally_merge(void *items, size_t count, size_t size, struct tally *tally)
{
    if (tally->sorted == count)
        return count;
    vec_sort(items, count, size, compare_rows);
    char *rows = items;
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        char *last = rows + (kept - 1) * size, *row = rows + i * size;
        if (key_of(last) == key_of(row))
            add_counters(last, row, size);
        else
            memmove(rows + kept++ * size, row, size);
    }
    tally->sorted = (uint32_t)kept;
    return kept;
}

const void *tally_find(const void *items, size_t count, size_t size, int64_t key)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const char *row = (const char *)items + middle * size;
        if (key_of(row) == key)
            return row;
        if (key_of(row) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static void append(char *rows, size_t *count, size_t size, struct tally *tally, int64_t key)
{
    char *row = rows + *count * size;
    int32_t second = (int32_t)(uint32_t)key;
    struct keys keys = {(uint32_t)((key - second) >> 32), second};
    memset(row, 0, size);
    memcpy(row, &keys, sizeof keys);
    if (tally->sorted == *count && (!*count || key_of(row - size) < key))
        tally->sorted++;
    tally->at = (uint32_t)(*count)++;
}

void *tally_place(void *items, size_t *count, size_t *capacity, size_t size, struct tally *tally,
                  int64_t key)
{
    if (items && *count) {
        size_t next = tally->at + 1 < *count ? tally->at + 1 : 0;
        const char *row = (char *)items + next * size;
        if (key_of(row) == key) {
            tally->at = (uint32_t)next;
            return items;
        }
        row = tally_find(items, tally->sorted, size, key);
        if (row) {
            tally->at = (uint32_t)((size_t)(row - (char *)items) / size);
            return items;
        }
    }
    if (!items || *count == *capacity) {
        /* Leave room for a quarter more, so that merging stays rare. */
        *count = items ? tally_merge(items, *count, size, tally) : 0;
        items = vec_reserve(items, capacity, *count + *count / 4 + 8, size);
    }
    append(items, count, size, tally, key);
    return items;
}
