/* Reads a user's text file line by line, as UTF-8, whatever its encoding and line ends. It never
 * seeks, so pipes work. */
#ifndef SONDE_BASE_LINE_READER_H
#define SONDE_BASE_LINE_READER_H

#include "base/error.h"

#include <stddef.h>

struct line {
    char *text; /* ends with NUL, not '\n'. The caller may change it; valid until the next call */
    size_t length;
    size_t number; /* from 1 */
};

struct line_reader;

/* "-" is standard input. */
struct line_reader *line_reader_open(const char *path, struct error *err);

/* Reads a copy of bytes in memory. `name` is for messages. */
struct line_reader *line_reader_from_memory(const char *name, const void *bytes, size_t length,
                                            struct error *err);
void line_reader_close(struct line_reader *reader);

/* Returns 1, 0 at the end, or -1: for a failed read, binary data, or LIMIT_LINE_BYTES. */
int line_reader_next(struct line_reader *reader, struct line *line, struct error *err);

/* The text not yet read, without taking it: at least `wanted` bytes unless the file is shorter, so
 * its last line may be cut. For telling formats apart. Valid until the next call; NULL on failure.
 */
const char *line_reader_peek(struct line_reader *reader, size_t wanted, size_t *length,
                             struct error *err);

/* The path, or "standard input". */
const char *line_reader_name(const struct line_reader *reader);

/* Sets the message "NAME:LINE: ..." for the line last read. Returns -1. */
int line_reader_fail(const struct line_reader *reader, struct error *err, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Cuts blanks off both ends, in place. */
char *line_trim(char *text);

#endif
