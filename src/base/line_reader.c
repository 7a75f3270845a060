/* Reading a user's text file line by line. */
#include "base/line_reader.h"

#include "base/encoding.h"
#include "base/limits.h"
#include "base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 64 << 10
};

struct line_reader {
    char *name;
    int descriptor; /* -1 for bytes in memory */
    bool started, ended;
    struct text_decoder decoder;
    struct buffer raw;  /* read, not yet decoded */
    struct buffer text; /* decoded */
    size_t position;    /* in `text`, of the next line */
    size_t number;
};

static int decode(struct line_reader *reader, struct error *err)
{
    struct buffer *raw = &reader->raw;
    if (!reader->started) {
        if (raw->length < ENCODING_SAMPLE_BYTES && !reader->ended)
            return 0;
        if (text_decoder_start(&reader->decoder, raw->data, raw->length, err) < 0)
            return error_prefix(err, "%s", reader->name);
        reader->started = true;
    }
    size_t used = text_decoder_convert(&reader->decoder, raw->data, raw->length, reader->ended,
                                       &reader->text);
    raw->length -= used;
    memmove(raw->data, raw->data + used, raw->length);
    return 0;
}

static int read_more(struct line_reader *reader, struct error *err)
{
    if (reader->position) {
        reader->text.length -= reader->position;
        memmove(reader->text.data, reader->text.data + reader->position, reader->text.length);
        reader->position = 0;
    }
    ssize_t got = TEMP_FAILURE_RETRY(
        read(reader->descriptor, buffer_reserve(&reader->raw, CHUNK_BYTES), CHUNK_BYTES));
    if (got < 0)
        return error_system(err, errno, "cannot read %s", reader->name);
    reader->raw.length += (size_t)got;
    reader->ended = got == 0;
    return decode(reader, err);
}

static struct line_reader *create(const char *name, int descriptor)
{
    struct line_reader *reader = xcalloc(1, sizeof *reader);
    reader->name = xstrdup(name);
    reader->descriptor = descriptor;
    buffer_reserve(&reader->raw, 0);
    buffer_reserve(&reader->text, 0);
    return reader;
}

struct line_reader *line_reader_open(const char *path, struct error *err)
{
    bool standard = strcmp(path, "-") == 0;
    const char *name = standard ? "standard input" : path;
    int descriptor =
        standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        error_system(err, errno, "cannot open %s", name);
        return NULL;
    }
    return create(name, descriptor);
}

struct line_reader *line_reader_from_memory(const char *name, const void *bytes, size_t length,
                                            struct error *err)
{
    struct line_reader *reader = create(name, -1);
    buffer_append(&reader->raw, bytes, length);
    reader->ended = true;
    if (decode(reader, err) == 0)
        return reader;
    line_reader_close(reader);
    return NULL;
}

void line_reader_close(struct line_reader *reader)
{
    if (!reader)
        return;
    if (reader->descriptor >= 0)
        close(reader->descriptor);
    free(reader->raw.data);
    free(reader->text.data);
    free(reader->name);
    free(reader);
}

static int take_line(struct line_reader *reader, size_t length, struct line *line,
                     struct error *err)
{
    *line = (struct line){reader->text.data + reader->position, length, ++reader->number};
    if (reader->decoder.saw_nul && memchr(line->text, 0, length))
        return line_reader_fail(reader, err, "this is binary data, not text");
    if (length > LIMIT_LINE_BYTES)
        return line_reader_fail(reader, err, "the line is longer than the limit of %d MiB",
                                LIMIT_LINE_BYTES >> 20);
    line->text[length] = '\0';
    reader->position += length;
    reader->position += reader->position < reader->text.length;
    return 1;
}

int line_reader_next(struct line_reader *reader, struct line *line, struct error *err)
{
    for (size_t searched = 0;;) {
        const char *start = reader->text.data + reader->position;
        size_t held = reader->text.length - reader->position;
        const char *stop = memchr(start + searched, '\n', held - searched);
        if (stop)
            return take_line(reader, (size_t)(stop - start), line, err);
        if (reader->ended || held > LIMIT_LINE_BYTES)
            return held ? take_line(reader, held, line, err) : 0;
        searched = held;
        if (read_more(reader, err) < 0)
            return -1;
    }
}

const char *line_reader_peek(struct line_reader *reader, size_t wanted, size_t *length,
                             struct error *err)
{
    while (reader->text.length - reader->position < wanted && !reader->ended)
        if (read_more(reader, err) < 0)
            return NULL;
    *length = reader->text.length - reader->position;
    return buffer_text(&reader->text) + reader->position;
}

const char *line_reader_name(const struct line_reader *reader)
{
    return reader->name;
}

int line_reader_fail(const struct line_reader *reader, struct error *err, const char *format, ...)
{
    struct error cause;
    va_list args;
    va_start(args, format);
    vsnprintf(cause.text, sizeof cause.text, format, args);
    va_end(args);
    return error_set(err, "%s:%zu: %s", reader->name, reader->number, cause.text);
}

char *line_trim(char *text)
{
    static const char no_break[] = "\xc2\xa0"; /* as text that was pasted from a page has */
    while (isspace((unsigned char)*text) || strncmp(text, no_break, 2) == 0)
        text += *text == *no_break ? 2 : 1;
    for (char *end = text + strlen(text); end > text; *end = '\0') {
        if (isspace((unsigned char)end[-1]))
            end--;
        else if (end - text >= 2 && strcmp(end - 2, no_break) == 0)
            end -= 2;
        else
            break;
    }
    return text;
}
