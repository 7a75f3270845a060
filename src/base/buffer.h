/* A growable run of bytes, also used to build strings. A zeroed buffer is empty. */
#ifndef SONDE_BASE_BUFFER_H
#define SONDE_BASE_BUFFER_H

#include <stddef.h>

struct buffer {
    char *data; /* release with free(), or take with buffer_take */
    size_t length;
    size_t capacity;
};

/* Makes room for `extra` more bytes and returns where they go. The caller adds to `length`. */
char *buffer_reserve(struct buffer *buffer, size_t extra);
void buffer_append(struct buffer *buffer, const void *data, size_t length);
void buffer_printf(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The contents as a string, valid until the next change. */
const char *buffer_text(struct buffer *buffer);

/* The contents as a string that the caller frees. The buffer is left empty. */
char *buffer_take(struct buffer *buffer);

#endif
