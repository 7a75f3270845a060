/* Allocation that never returns NULL. */
#include "base/memory.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static void (*exhaustion_handler)(size_t);

void memory_on_exhaustion(void (*handler)(size_t wanted))
{
    exhaustion_handler = handler;
}

static void *checked(void *block, size_t wanted)
{
    if (block)
        return block;
    if (exhaustion_handler)
        exhaustion_handler(wanted);
    abort();
}

static size_t total_size(size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || total > PTRDIFF_MAX)
        checked(NULL, SIZE_MAX);
    return total ? total : 1;
}

void *xcalloc(size_t count, size_t size)
{
    size_t total = total_size(count, size);
    return checked(calloc(1, total), total);
}

void *xcalloc_dense(size_t count, size_t size)
{
    const size_t huge_page = 2 << 20;
    char *block = xcalloc(count, size);
    size_t total = count * size, skipped = (0 - (uintptr_t)block) % huge_page;
    if (total < skipped + huge_page)
        return block;
    madvise(block + skipped, (total - skipped) / huge_page * huge_page, MADV_HUGEPAGE);
    /* A page that is read before it is written would fault twice. */
    for (size_t at = 0; at < total; at += 4096)
        ((volatile char *)block)[at] = 0;
    return block;
}

void *xrealloc(void *block, size_t count, size_t size)
{
    size_t total = total_size(count, size);
    return checked(realloc(block, total), total);
}

char *xstrdup(const char *text)
{
    return checked(strdup(text), strlen(text));
}

char *xstrndup(const char *text, size_t length)
{
    return checked(strndup(text, length), length);
}

char *xformat(const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return checked(length < 0 ? NULL : text, 0);
}
