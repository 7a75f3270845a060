/* Sums by key in a plain array. */
#include "profile/tally.h"

#include "base/memory.h"

#include <stdbool.h>
#include <string.h>

enum {
    MOST_SHORT_ROWS = 256
};

static int compare_rows(const void *a, const void *b)
{
    return COMPARE(tally_key_of(a), tally_key_of(b));
}

static void add_counters(char *to, const char *from, size_t size)
{
    for (size_t at = sizeof(struct tally_keys); at < size; at += sizeof(uint64_t))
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
        if (tally_key_of(last) == tally_key_of(row))
            add_counters(last, row, size);
        else
            memmove(rows + kept++ * size, row, size);
    }
    tally->sorted = (uint32_t)kept;
    return kept;
}

/* The first row whose key is not less. */
static size_t position_of(const char *rows, size_t count, size_t size, int64_t key)
{
    size_t low = 0;
    for (; count > 1; count -= count / 2)
        low += tally_key_of(rows + (low + count / 2 - 1) * size) < key ? count / 2 : 0;
    return low + (count && tally_key_of(rows + low * size) < key);
}

const void *tally_find(const void *items, size_t count, size_t size, int64_t key)
{
    size_t at = position_of(items, count, size, key);
    const char *row = at < count ? (const char *)items + at * size : NULL;
    return row && tally_key_of(row) == key ? row : NULL;
}

static void insert(char *rows, size_t at, size_t *count, size_t size, int64_t key)
{
    char *row = rows + at * size;
    int32_t second = (int32_t)(uint32_t)key;
    struct tally_keys keys = {(uint32_t)((key - second) >> 32), second};
    if (at < *count)
        memmove(row + size, row, (*count - at) * size);
    memset(row, 0, size);
    memcpy(row, &keys, sizeof keys);
    ++*count;
}

void *tally_search(void *items, size_t *count, size_t *capacity, size_t size, struct tally *tally,
                   int64_t key)
{
    char *rows = items;
    size_t at = tally->sorted;
    if (rows && at && tally_key_of(rows + (at - 1) * size) >= key) {
        at = position_of(rows, at, size, key);
        tally->at = (uint32_t)at;
        if (tally_key_of(rows + at * size) == key)
            return rows;
    }
    bool in_order = tally->sorted == *count && (at == *count || *count < MOST_SHORT_ROWS);
    if (!rows || *count == *capacity) {
        /* Leave room for a quarter more, so that merging stays rare. */
        *count = rows ? tally_merge(rows, *count, size, tally) : 0;
        size_t wanted = *count + *count / 4 + 8;
        if (!rows || wanted > *capacity)
            rows = xrealloc(rows, *capacity = wanted, size);
    }
    tally->sorted += in_order;
    tally->at = (uint32_t)(in_order ? at : *count);
    insert(rows, tally->at, count, size, key);
    return rows;
}
