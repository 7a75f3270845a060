/* Cutting one row of a text table into cells. */
#include "base/cells.h"

#include <ctype.h>
#include <string.h>

/* The length of the padding at `at`: a blank that is no separator, or a no-break space. */
static inline size_t padding_at(const char *at, char separator)
{
    if (*at == ' ' || (*at == '\t' && separator != '\t'))
        return 1;
    return at[0] == '\xc2' && at[1] == '\xa0' ? 2 : 0;
}

static inline size_t padding_length(const char *at, char separator)
{
    size_t length = 0;
    for (size_t more; (more = padding_at(at + length, separator));)
        length += more;
    return length;
}

static inline size_t bare_length(const char *at, char separator)
{
    const char *end = at;
    char other = (char)(separator == ' ' ? '\t' : separator);
    while (*end && *end != separator && *end != other)
        end++;
    return (size_t)(end - at);
}

static inline char *trimmed_end(const char *start, char *end)
{
    for (;;) {
        if (end > start && (end[-1] == ' ' || end[-1] == '\t'))
            end--;
        else if (end - start >= 2 && end[-1] == '\xa0' && end[-2] == '\xc2')
            end -= 2;
        else
            return end;
    }
}

/* `at` is within quotes. Returns the closing one, or the end of the text. */
static const char *closing_quote(const char *at)
{
    for (at = strchrnul(at, '"'); at[0] && at[1] == '"';)
        at = strchrnul(at + 2, '"');
    return at;
}

/* Moves a quoted cell's text to its start. Returns the text's end; `*next` is the cell's end. */
static char *unquote(char *cell, char separator, char **next)
{
    char *close = cell + (closing_quote(cell + 1) - cell), *out = cell;
    for (const char *at = cell + 1 + padding_length(cell + 1, 0); at < close;
         at += 1 + (*at == '"'))
        *out++ = *at;
    close += *close == '"';
    size_t tail = bare_length(close, separator);
    memmove(out, close, tail);
    *next = close + tail;
    return out + tail;
}

size_t cells_split(char *text, char separator, cell_list *cells)
{
    size_t filled = 0;
    cells->count = 0;
    for (bool more = true; more; text++) {
        char *cell = text + padding_length(text, separator), *end;
        if (!*cell && separator == ' ')
            break;
        if (*cell == '"')
            end = unquote(cell, separator, &text);
        else
            end = text = cell + bare_length(cell, separator);
        more = *text != '\0';
        *trimmed_end(cell, end) = '\0';
        VEC_PUSH(cells, cell);
        if (*cell)
            filled = cells->count;
    }
    return filled;
}

bool cells_quote_open(const char *text, char separator, bool open)
{
    for (;; text++, open = false) {
        if (!open) {
            text += padding_length(text, separator);
            open = *text == '"';
            text += open;
        }
        if (open) {
            text = closing_quote(text);
            if (!*text)
                return true;
        }
        text += bare_length(text, separator);
        if (!*text)
            return false;
    }
}

/* A row that starts with one is broken data, to be reported instead of passed over. */
static bool is_spreadsheet_error(const char *text)
{
    static const char *const errors[] = {"#DIV/0!", "#N/A",  "#NAME?", "#NULL!",
                                         "#NUM!",   "#REF!", "#VALUE!"};
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
        if (strncmp(text, errors[i], strlen(errors[i])) == 0)
            return true;
    return false;
}

bool cells_are_remark(const char *text)
{
    if (*text >= '0' && *text <= '9')
        return false;
    text += padding_length(text, 0);
    if (*text == '#')
        return !is_spreadsheet_error(text);
    if (*text == '%' || strncmp(text, "//", 2) == 0 || strncmp(text, "```", 3) == 0)
        return true;
    return !text[strspn(text, "-=+|:,; \t")] && (strstr(text, "---") || strstr(text, "==="));
}

static const char *skip_punctuation(const char *at, const char *end)
{
    while (at < end) {
        bool plain = (unsigned char)*at < 0x80 && !isalnum((unsigned char)*at) && *at != '%';
        size_t length = plain ? 1 : padding_at(at, 0);
        if (!length)
            break;
        at += length;
    }
    return at;
}

static bool same_name(const char *a, const char *a_end, const char *b, const char *b_end)
{
    for (;; a++, b++) {
        a = skip_punctuation(a, a_end);
        b = skip_punctuation(b, b_end);
        if (a == a_end || b == b_end)
            return a == a_end && b == b_end;
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return false;
    }
}

bool cells_same_name(const char *a, const char *b)
{
    return same_name(a, a + strlen(a), b, b + strlen(b));
}

int cells_find(const cell_list *cells, const char *names)
{
    for (const char *name = names; *name; name += *name == '|') {
        const char *end = strchrnul(name, '|');
        VEC_FOR (cell, cells)
            if (same_name(name, end, *cell, *cell + strlen(*cell)))
                return (int)(cell - cells->items);
        name = end;
    }
    return -1;
}
