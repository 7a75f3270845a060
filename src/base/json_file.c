/* Loading a user's JSON. */
#include "base/json_file.h"

#include "base/limits.h"

#include <stdbool.h>
#include <stdint.h>

/* The line on which nesting passes the limit, or 0. */
static size_t too_deep_at(const char *text, size_t length)
{
    size_t line = 1;
    long depth = 0;
    bool quoted = false;
    for (size_t i = 0; i < length; i++) {
        char c = text[i];
        line += c == '\n';
        if (c == '"')
            quoted = !quoted;
        else if (quoted)
            i += c == '\\';
        else
            depth += (c == '[' || c == '{') - (c == ']' || c == '}');
        if (depth > LIMIT_JSON_DEPTH)
            return line;
        if (depth < 0)
            break;
    }
    return 0;
}

/* All that is left, or NULL. Nesting is checked as the text comes, for a quick refusal. */
static const char *peek_within_limits(struct line_reader *lines, size_t *length, struct error *err)
{
    const char *name = line_reader_name(lines);
    for (size_t wanted = LIMIT_JSON_BYTES >> 10;; wanted *= 32) {
        const char *text = line_reader_peek(lines, wanted + 1, length, err);
        if (!text)
            return NULL;
        if (*length > LIMIT_JSON_BYTES) {
            error_set(err, "%s: the JSON is larger than the limit of %d MiB", name,
                      LIMIT_JSON_BYTES >> 20);
            return NULL;
        }
        size_t line = too_deep_at(text, *length);
        if (line) {
            error_set(err, "%s:%zu: the JSON is nested deeper than the limit of %d", name, line,
                      LIMIT_JSON_DEPTH);
            return NULL;
        }
        if (*length <= wanted)
            return text;
    }
}

json_t *json_file_read(struct line_reader *lines, struct error *err)
{
    const char *name = line_reader_name(lines);
    size_t length;
    const char *text = peek_within_limits(lines, &length, err);
    if (!text)
        return NULL;
    json_error_t problem;
    json_t *document = json_loadb(text, length, JSON_REJECT_DUPLICATES, &problem);
    if (!document)
        error_set(err, "%s:%d: not valid JSON: %s", name, problem.line, problem.text);
    return document;
}

bool json_text_too_deep(const char *text, size_t length)
{
    return too_deep_at(text, length) != 0;
}

json_t *json_text_parse(const char *text, size_t length, size_t flags, struct error *err)
{
    if (json_text_too_deep(text, length)) {
        error_set(err, "the JSON is nested deeper than the limit of %d", LIMIT_JSON_DEPTH);
        return NULL;
    }
    json_error_t problem;
    json_t *document = json_loadb(text, length, flags, &problem);
    if (!document)
        error_set(err, "not valid JSON, at byte %d", problem.position);
    return document;
}

json_t *json_file_load(const char *path, struct error *err)
{
    struct line_reader *lines = line_reader_open(path, err);
    json_t *document = lines ? json_file_read(lines, err) : NULL;
    line_reader_close(lines);
    return document;
}

int json_file_follows(struct line_reader *lines, struct error *err)
{
    size_t length, at = 0;
    const char *start = line_reader_peek(lines, 256, &length, err);
    if (!start)
        return -1;
    while (at < length && (unsigned char)start[at] <= ' ')
        at++;
    return at < length && start[at] == '{';
}
