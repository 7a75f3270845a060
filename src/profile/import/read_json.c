/* Reads the connector's JSON messages: one a line, several a line, spread over lines, in an array,
 * or among a program's other output after "JSON Message: ". */
#include "base/buffer.h"
#include "base/json_file.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/number.h"
#include "profile/import/message.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char log_prefix[] = "JSON Message: ";

enum {
    USUAL_MESSAGE_BYTES = 8192
};

struct json_reader {
    struct import *import;
    struct line_reader *lines;
    char *keys[MESSAGE_KEYS];
    bool is_log;
    struct buffer pending; /* the start of a message */
    size_t pending_line;
    size_t tried; /* how much of it was last found to be cut short */
};

static void reject(const struct json_reader *reader, size_t line, const char *why)
{
    struct error problem;
    error_set(&problem, "%s:%zu: %s", line_reader_name(reader->lines), line, why);
    import_reject(reader->import, &problem);
}

static void reject_too_deep(const struct json_reader *reader)
{
    struct error why;
    error_set(&why, "the message is nested deeper than the limit of %d", LIMIT_JSON_DEPTH);
    reject(reader, reader->pending_line, why.text);
}

static int read_number(const json_t *value, const char *key, double *result, struct error *problem)
{
    struct number number;
    *result = json_is_number(value) ? json_number_value(value) : NAN;
    if (!value || json_is_null(value) || json_is_number(value))
        return 0;
    if (!json_is_string(value) ||
        number_parse(json_string_value(value), DECIMAL_POINT, &number) != NUMBER_VALID)
        return error_set(problem, "'%s' is not a number", key);
    *result = number.value;
    return 0;
}

static int read_segment(const struct json_reader *reader, const json_t *object,
                        const json_t *segment, struct error *problem)
{
    struct message message;
    char digits[TEXT_KEYS][32];
    for (size_t key = 0; key < MESSAGE_KEYS; key++) {
        const json_t *value = json_object_get(segment, reader->keys[key]);
        value = value ? value : json_object_get(object, reader->keys[key]);
        if (key >= TEXT_KEYS) {
            if (read_number(value, reader->keys[key], &message.numbers[key], problem) != 0)
                return -1;
        } else if (json_is_number(value)) {
            snprintf(digits[key], sizeof digits[key], "%.17g", json_number_value(value));
            message.texts[key] = digits[key];
        } else {
            message.texts[key] = json_is_string(value) ? json_string_value(value) : "";
        }
    }
    return import_message(reader->import, &message, problem);
}

static void read_object(const struct json_reader *reader, const json_t *object)
{
    const json_t *segments = json_object_get(object, "seg");
    size_t count = json_array_size(segments);
    struct error problem;
    for (size_t i = 0; i < count || i == 0; i++)
        if (read_segment(reader, object, count ? json_array_get(segments, i) : segments,
                         &problem) != 0)
            reject(reader, reader->pending_line, problem.text);
}

/* A record_id may pass 2^63, where Jansson refuses an integer, so it gets quotes. */
static void append_line(struct buffer *pending, const char *text)
{
    static const char key[] = "\"record_id\"";
    for (const char *at; (at = strstr(text, key));) {
        at += strlen(key);
        size_t gap = strspn(at, ": \t"), digits = strspn(at + gap, "+-.0123456789Ee");
        buffer_append(pending, text, (size_t)(at + gap - text));
        text = at + gap;
        if (digits && memchr(at, ':', gap)) {
            buffer_printf(pending, "\"%.*s\"", (int)digits, text);
            text += digits;
        }
    }
    buffer_append(pending, text, strlen(text));
    buffer_append(pending, "\n", 1);
}

/* The connector escapes nothing. Its keys have a fixed order, which shows where a text ends. */
static void escape_between(struct buffer *text, const char *before, const char *after)
{
    const char *all = buffer_text(text), *start = strstr(all, before);
    const char *end = start ? strstr(start += strlen(before), after) : NULL;
    if (!end)
        return;
    struct buffer mended = {0};
    buffer_append(&mended, all, (size_t)(start - all));
    for (const char *at = start; at < end; at++) {
        if (*at == '"' || *at == '\\' || (unsigned char)*at < ' ')
            buffer_printf(&mended, "\\u%04x", *at);
        else
            buffer_append(&mended, at, 1);
    }
    buffer_append(&mended, end, strlen(end));
    free(text->data);
    *text = mended;
}

static json_t *parse_first(const char *text, size_t length, json_error_t *error)
{
    return json_loadb(text, length, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, error);
}

/* Takes the whole messages off the pending text. */
static void read_pending(struct json_reader *reader)
{
    struct buffer *pending = &reader->pending;
    size_t at = reader->tried = 0;
    for (bool mended = false;
         (at += strspn(buffer_text(pending) + at, " \t\n,[]")) < pending->length;) {
        json_error_t error;
        json_t *object = parse_first(pending->data + at, pending->length - at, &error);
        bool is_cut = !object && json_error_code(&error) == json_error_premature_end_of_input &&
                      pending->length - at < LIMIT_LINE_BYTES;
        if (object) {
            if (json_text_too_deep(pending->data + at, (size_t)error.position))
                reject_too_deep(reader);
            else
                read_object(reader, object);
            json_decref(object);
            at += (size_t)error.position;
            mended = false;
            continue;
        }
        memmove(pending->data, pending->data + at, pending->length - at);
        pending->length -= at;
        at = 0;
        if (is_cut) {
            reader->tried = pending->length;
            return;
        }
        if (mended) {
            char *why = xformat("this is no connector message: %s", error.text);
            reject(reader, reader->pending_line, why);
            free(why);
            break;
        }
        escape_between(pending, "\"exe\":\"", "\",\"job_id\":");
        escape_between(pending, "\"file\":\"", "\",\"record_id\":");
        mended = true;
    }
    pending->length = 0;
}

static void drop_pending(struct json_reader *reader)
{
    if (reader->pending.length > reader->tried)
        read_pending(reader);
    if (reader->pending.length)
        reject(reader, reader->pending_line, "the message is cut short");
    reader->pending.length = reader->tried = 0;
}

static bool is_comment(const char *text)
{
    text += strspn(text, " \t");
    return text[0] == '#' || (text[0] == '/' && text[1] == '/');
}

static void read_line(struct json_reader *reader, struct line *line)
{
    const char *text = line->text, *logged = strstr(text, log_prefix);
    if (logged && text[0] != '{' && !reader->pending.length) {
        text = logged + strlen(log_prefix);
    } else if (logged == text) {
        text += strlen(log_prefix);
    } else if (!reader->pending.length && text[strspn(text, " \t[,")] != '{' &&
               (reader->is_log || is_comment(text))) {
        return;
    }
    if (text[0] == '{' && strstr(text, "\"module\""))
        drop_pending(reader);
    if (!reader->pending.length)
        reader->pending_line = line->number;
    append_line(&reader->pending, text);
    /* Each try parses from the message's start, so a long one is tried only as it doubles. */
    if (reader->tried < USUAL_MESSAGE_BYTES || reader->pending.length >= 2 * reader->tried)
        read_pending(reader);
}

int import_read_json(struct import *import, struct line_reader *lines, struct error *err)
{
    size_t length;
    const char *start = line_reader_peek(lines, 1, &length, err);
    if (!start)
        return -1;
    const char *brace = memchr(start, '{', length);
    const char *logged = memmem(start, length, log_prefix, strlen(log_prefix));
    struct json_reader reader = {import, lines, .is_log = logged && (!brace || logged < brace)};
    for (size_t key = 0; key < MESSAGE_KEYS; key++)
        reader.keys[key] =
            xstrndup(message_fields[key].names, strcspn(message_fields[key].names, "|"));
    struct line line;
    int got;
    while ((got = line_reader_next(lines, &line, err)) > 0)
        read_line(&reader, &line);
    drop_pending(&reader);
    for (size_t key = 0; key < MESSAGE_KEYS; key++)
        free(reader.keys[key]);
    free(reader.pending.data);
    return got;
}
