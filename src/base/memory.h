/* Allocation that never returns NULL. Not for the probe, which must outlive any failure. */
#ifndef SONDE_BASE_MEMORY_H
#define SONDE_BASE_MEMORY_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Each executable says how it ends when memory runs out. Without a handler, the process aborts.
 * Readers check a size that comes from a file against the limits before they allocate it. */
void memory_on_exhaustion(void (*handler)(size_t wanted));

/* Zeroed. Everything here is released with free(). */
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
/* xcalloc for a block that will be written all over, which is quicker to have mapped at once. */
void *xcalloc_dense(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void *xrealloc(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull, malloc));
char *xstrndup(const char *text, size_t length) __attribute__((returns_nonnull, malloc));
char *xformat(const char *format, ...) __attribute__((returns_nonnull, format(printf, 1, 2)));

#endif
