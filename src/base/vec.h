/* Growable arrays of any type. A zeroed one is empty; release `items` with free(). */
#ifndef SONDE_BASE_VEC_H
#define SONDE_BASE_VEC_H

#include <stddef.h>

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* These evaluate `vec` more than once. Growing moves the items. */
#define VEC_RESERVE(vec, wanted)                                                                   \
    ((vec)->items =                                                                                \
         vec_reserve((vec)->items, &(vec)->capacity, wanted, sizeof(__typeof__(*(vec)->items))))

/* Appends a value; a compound literal needs no extra parentheses. */
#define VEC_PUSH(vec, ...)                                                                         \
    (VEC_RESERVE(vec, (vec)->count + 1), (vec)->items[(vec)->count] = (__VA_ARGS__),               \
     (void)(vec)->count++)

/* Lengthens the array to at least `wanted` items. New ones are zeroed. */
#define VEC_EXTEND(vec, wanted)                                                                    \
    ((vec)->items = vec_extend((vec)->items, &(vec)->count, &(vec)->capacity, wanted,              \
                               sizeof(__typeof__(*(vec)->items))))

#define VEC_FOR(item, vec)                                                                         \
    for (__typeof__(&*(vec)->items) item = (vec)->items;                                           \
         (item) && (item) < (vec)->items + (vec)->count; (item)++)

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t size)
    __attribute__((returns_nonnull));
void *vec_extend(void *items, size_t *count, size_t *capacity, size_t wanted, size_t size)
    __attribute__((returns_nonnull));

static inline void *vec_reserve(void *items, size_t *capacity, size_t wanted, size_t size)
{
    return items && wanted <= *capacity ? items : vec_grow(items, capacity, wanted, size);
}

/* qsort that accepts an empty array. */
void vec_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
