/* Loading a user's JSON. */
#include "base/json_file.h"

#include "base/limits.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    PREAMBLE_BYTES = 16 << 10
};

static bool starts_with(const char *at, const char *end, const char *word)
{
    return (size_t)(end - at) >= strlen(word) && memcmp(at, word, strlen(word)) == 0;
}

static const char *past(const char *at, const char *end, const char *word)
{
    const char *found = memmem(at, (size_t)(end - at), word, strlen(word));
    return found ? found + strlen(word) : end;
}

/* Passes over what people put around a document: blanks, comments and Markdown's fences. */
static const char *skip_wrapping(const char *at, const char *end)
{
    while (at < end) {
        if (*at && strchr(" \t\r\n", *at))
            at++;
        else if (starts_with(at, end, "/*"))
            at = past(at + 2, end, "*/");
        else if (*at == '#' || *at == '%' || starts_with(at, end, "//") ||
                 starts_with(at, end, "```") || starts_with(at, end, "~~~"))
            at = past(at, end, "\n");
        else
            break;
    }
    return at;
}

static size_t line_at(const char *text, const char *at)
{
    size_t line = 1;
    for (; text < at; text++)
        line += *text == '\n';
    return line;
}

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
        const char *end = text + *length, *start = skip_wrapping(text, end);
        size_t line = too_deep_at(start, (size_t)(end - start));
        if (line) {
            error_set(err, "%s:%zu: the JSON is nested deeper than the limit of %d", name,
                      line_at(text, start) + line - 1, LIMIT_JSON_DEPTH);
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
    const char *end = text + length, *start = skip_wrapping(text, end);
    json_error_t problem;
    json_t *document = json_loadb(start, (size_t)(end - start),
                                  JSON_REJECT_DUPLICATES | JSON_DISABLE_EOF_CHECK, &problem);
    if (!document) {
        error_set(err, "%s:%zu: not valid JSON: %s", name,
                  line_at(text, start) + (size_t)(problem.line > 0 ? problem.line - 1 : 0),
                  problem.text);
        return NULL;
    }
    const char *rest = skip_wrapping(start + problem.position, end);
    if (rest == end)
        return document;
    error_set(err, "%s:%zu: not valid JSON: more text follows the document", name,
              line_at(text, rest));
    json_decref(document);
    return NULL;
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
    size_t length;
    const char *text = line_reader_peek(lines, PREAMBLE_BYTES, &length, err);
    if (!text)
        return -1;
    const char *end = text + length;
    return starts_with(skip_wrapping(text, end), end, "{");
}
