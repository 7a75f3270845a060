/* Users' text on its way out: valid UTF-8, harmless on a terminal, measured, cut and wrapped. */
#include "base/text.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct character {
    uint32_t code;
    size_t length; /* in bytes; 1 if it is not valid */
    bool valid;
};

struct code_range {
    uint32_t first, last;
};

static const struct code_range controls[] = {
    {0x0000, 0x001f}, {0x007f, 0x009f}, {0x061c, 0x061c},
    {0x200e, 0x200f}, {0x2028, 0x202e}, {0x2066, 0x2069},
};

/* wcwidth() would depend on a locale that batch jobs seldom have, so the main blocks are listed. */
static const struct code_range zero_width[] = {
    {0x0300, 0x036f}, {0x0483, 0x0489}, {0x0591, 0x05bd}, {0x064b, 0x065f}, {0x1ab0, 0x1aff},
    {0x1dc0, 0x1dff}, {0x200b, 0x200d}, {0x2060, 0x2064}, {0x20d0, 0x20ff}, {0x3099, 0x309a},
    {0xfe00, 0xfe0f}, {0xfe20, 0xfe2f}, {0xfeff, 0xfeff},
};

static const struct code_range double_width[] = {
    {0x1100, 0x115f},   {0x2e80, 0x303e},   {0x3041, 0xa4cf},   {0xac00, 0xd7a3},
    {0xf900, 0xfaff},   {0xfe30, 0xfe6f},   {0xff01, 0xff60},   {0xffe0, 0xffe6},
    {0x1f300, 0x1f64f}, {0x1f680, 0x1f6ff}, {0x1f900, 0x1faff}, {0x20000, 0x3fffd},
};

static bool within(uint32_t code, const struct code_range *ranges, size_t count)
{
    for (size_t i = 0; i < count && ranges[i].first <= code; i++)
        if (code <= ranges[i].last)
            return true;
    return false;
}

static struct character decode(const char *text)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    struct character invalid = {.code = bytes[0], .length = 1};
    if (bytes[0] < 0x80)
        return (struct character){.code = bytes[0], .length = 1, .valid = true};
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return invalid;

    size_t length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return invalid;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    if (code < least[length] || code > 0x10ffff || surrogate)
        return invalid;
    return (struct character){.code = code, .length = length, .valid = true};
}

static size_t columns_of(struct character character)
{
    if (within(character.code, zero_width, COUNT_OF(zero_width)))
        return 0;
    return within(character.code, double_width, COUNT_OF(double_width)) ? 2 : 1;
}

static void spell_control(struct buffer *copy, uint32_t code)
{
    if (code == '\n')
        buffer_printf(copy, "\\n");
    else if (code == '\t')
        buffer_printf(copy, "\\t");
    else if (code < 0x80)
        buffer_printf(copy, "\\x%02x", code);
    else
        buffer_printf(copy, "\\u%04x", code);
}

static char *copy_text(const char *text, bool spell_controls)
{
    struct buffer copy = {0};
    while (text && *text) {
        struct character character = decode(text);
        if (!character.valid)
            buffer_printf(&copy, "\\x%02x", character.code);
        else if (spell_controls && within(character.code, controls, COUNT_OF(controls)))
            spell_control(&copy, character.code);
        else
            buffer_append(&copy, text, character.length);
        text += character.length;
    }
    return buffer_take(&copy);
}

char *text_valid(const char *text)
{
    return copy_text(text, false);
}

char *text_safe(const char *text)
{
    return copy_text(text, true);
}

size_t text_width(const char *text)
{
    size_t width = 0;
    while (*text) {
        struct character character = decode(text);
        width += columns_of(character);
        text += character.length;
    }
    return width;
}

/* The length in bytes of the longest start of `text` that fits `width` columns. */
static size_t fitting_length(const char *text, size_t width)
{
    size_t length = 0;
    while (text[length]) {
        struct character character = decode(text + length);
        if (columns_of(character) > width)
            break;
        width -= columns_of(character);
        length += character.length;
    }
    return length;
}

char *text_fit(const char *text, size_t width)
{
    static const char dots[] = "...";
    char *safe = text_safe(text);
    size_t full = text_width(safe);
    if (full <= width)
        return safe;
    if (width <= strlen(dots)) {
        safe[fitting_length(safe, width)] = '\0';
        return safe;
    }

    size_t tail_width = (width - strlen(dots)) / 2;
    size_t head = fitting_length(safe, width - strlen(dots) - tail_width);
    const char *tail = safe + fitting_length(safe, full - tail_width);
    if (text_width(tail) > tail_width)
        tail += decode(tail).length;
    char *fitted = xformat("%.*s%s%s", (int)head, safe, dots, tail);
    free(safe);
    return fitted;
}

/* The length in bytes of the next line of `text`, which is not empty. */
static size_t line_length(const char *text, size_t width)
{
    size_t length = fitting_length(text, width);
    if (!text[length])
        return length;
    for (size_t end = length; end > 0; end--)
        if (text[end] == ' ' && text[end - 1] != ' ')
            return end;
    return length ? length : decode(text).length;
}

void text_wrap(FILE *out, const char *lead, const char *text, size_t width)
{
    size_t indent = text_width(lead);
    char *safe = text_safe(text);
    fputs(lead, out);
    for (const char *rest = safe; *rest;) {
        size_t length = line_length(rest, width > indent ? width - indent : 1);
        fwrite(rest, 1, length, out);
        rest += length;
        rest += strspn(rest, " ");
        if (*rest)
            fprintf(out, "\n%*s", (int)indent, "");
    }
    fputc('\n', out);
    free(safe);
}

char *text_vformat(const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    size_t size = length > 0 ? (size_t)length + 1 : 1;
    char *text = xcalloc(size, 1);
    vsnprintf(text, size, format, args);
    return text;
}

void text_paragraph(FILE *out, const char *lead, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = text_vformat(format, args);
    va_end(args);
    text_wrap(out, lead, text, TEXT_COLUMNS);
    free(text);
}

const char *text_plural(double count)
{
    return count == 1 ? "" : "s";
}
