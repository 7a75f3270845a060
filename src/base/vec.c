/* Growable arrays of any type. */
#include "base/vec.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t size)
{
    /* Many arrays of large items, such as a rank's threads, never hold a second. */
    size_t next = *capacity + *capacity / 2 + (size < 64 ? 4 : 1);
    *capacity = next > wanted ? next : wanted;
    return xrealloc(items, *capacity, size);
}

void *vec_extend(void *items, size_t *count, size_t *capacity, size_t wanted, size_t size)
{
    items = vec_reserve(items, capacity, wanted, size);
    if (wanted > *count) {
        memset((char *)items + *count * size, 0, (wanted - *count) * size);
        *count = wanted;
    }
    return items;
}

void vec_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size, compare);
}
