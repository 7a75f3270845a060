/* Reading the rows and numbers of a user's text table. */
#include "base/table_reader.h"

#include "base/buffer.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/table_shape.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct table_reader {
    struct line_reader *lines;
    bool ragged;
    struct table_shape shape;
    VEC(int) fields;
    cell_list cells;
    size_t width, line;
    struct buffer joined; /* a row of several lines */
};

int table_reader_fail(const struct table_reader *reader, struct error *err, const char *format, ...)
{
    struct error cause;
    va_list args;
    va_start(args, format);
    vsnprintf(cause.text, sizeof cause.text, format, args);
    va_end(args);
    return error_set(err, "%s:%zu: %s", line_reader_name(reader->lines), reader->line, cause.text);
}

static int bind_fields(struct table_reader *reader, const struct table_request *request,
                       struct error *err)
{
    const cell_list *headings = &reader->shape.headings;
    for (size_t i = 0; i < request->field_count; i++) {
        int column =
            reader->shape.named ? cells_find(headings, request->fields[i].names) : TABLE_NO_COLUMN;
        VEC_PUSH(&reader->fields, column);
        for (size_t other = (size_t)column + 1; column >= 0 && other < headings->count; other++)
            if (cells_same_name(headings->items[column], headings->items[other]))
                return table_reader_fail(reader, err, "columns %d and %zu are both named \"%s\"",
                                         column + 1, other + 1, headings->items[column]);
    }
    return 0;
}

static int start(struct table_reader *reader, const struct table_request *request,
                 struct error *err)
{
    if (table_shape_find(reader->lines, request, &reader->shape, err) < 0)
        return -1;
    reader->line = reader->shape.lines_before;
    if (bind_fields(reader, request, err) < 0)
        return -1;
    struct line line;
    for (size_t i = 0; i < reader->shape.lines_before; i++)
        if (line_reader_next(reader->lines, &line, err) < 0)
            return -1;
    return 0;
}

struct table_reader *table_reader_over(struct line_reader *lines,
                                       const struct table_request *request, struct error *err)
{
    struct table_reader *reader = xcalloc(1, sizeof *reader);
    reader->lines = lines;
    reader->ragged = request->ragged;
    if (start(reader, request, err) == 0)
        return reader;
    table_reader_close(reader);
    return NULL;
}

void table_reader_close(struct table_reader *reader)
{
    if (!reader)
        return;
    table_shape_clear(&reader->shape);
    free(reader->fields.items);
    free((void *)reader->cells.items);
    free(reader->joined.data);
    free(reader);
}

bool table_reader_named(const struct table_reader *reader)
{
    return reader->shape.named;
}

int table_reader_field(const struct table_reader *reader, size_t field)
{
    return field < reader->fields.count ? reader->fields.items[field] : TABLE_NO_COLUMN;
}

int table_reader_column(const struct table_reader *reader, const char *names)
{
    return cells_find(&reader->shape.headings, names);
}

const char *table_reader_heading(const struct table_reader *reader, int column)
{
    const cell_list *headings = &reader->shape.headings;
    return (size_t)column < headings->count ? headings->items[column] : NULL;
}

/* Extends `line`, which ends within quotes, to the end of its row. */
static int join_lines(struct table_reader *reader, struct line *line, struct error *err)
{
    reader->joined.length = 0;
    buffer_append(&reader->joined, line->text, line->length);
    do {
        int status = line_reader_next(reader->lines, line, err);
        if (status < 0)
            return -1;
        if (status == 0 || reader->joined.length + line->length >= LIMIT_LINE_BYTES)
            return table_reader_fail(reader, err, "a quote is opened and never closed");
        buffer_printf(&reader->joined, "\n%s", line->text);
    } while (cells_quote_open(line->text, reader->shape.separator, true));
    line->text = reader->joined.data;
    return 0;
}

/* As where files were joined. */
static bool repeats_header(const struct table_reader *reader)
{
    if (!reader->shape.named || reader->width != reader->shape.width)
        return false;
    char first = reader->cells.items[0][0];
    if (first >= '0' && first <= '9' && first != reader->shape.headings.items[0][0])
        return false;
    for (size_t i = 0; i < reader->width; i++)
        if (!cells_same_name(reader->cells.items[i], reader->shape.headings.items[i]))
            return false;
    return true;
}

/* A comment may follow a row's last cell. */
static int check_width(struct table_reader *reader, struct error *err)
{
    size_t expected = reader->shape.width;
    if (reader->width > expected && reader->cells.items[expected][0] == '#')
        reader->width = expected;
    bool too_few = reader->shape.separator == ' ' && reader->width < expected;
    if (reader->ragged || (reader->width <= expected && !too_few))
        return 1;
    return table_reader_fail(reader, err, "the row has %zu cells, but the %s has %zu%s",
                             reader->width, reader->shape.named ? "header" : "first row", expected,
                             too_few ? "" : "; a cell that holds the separator needs quotes");
}

int table_reader_next(struct table_reader *reader, struct error *err)
{
    const char separator = reader->shape.separator;
    struct line line;
    int status;
    reader->width = 0;
    while ((status = line_reader_next(reader->lines, &line, err)) > 0) {
        if (cells_are_remark(line.text))
            continue;
        reader->line = line.number;
        if (memchr(line.text, '"', line.length) && cells_quote_open(line.text, separator, false) &&
            join_lines(reader, &line, err) < 0)
            return -1;
        reader->width = cells_split(line.text, separator, &reader->cells);
        if (reader->width && !repeats_header(reader))
            return check_width(reader, err);
    }
    return status;
}

size_t table_reader_width(const struct table_reader *reader)
{
    return reader->width;
}

size_t table_reader_line(const struct table_reader *reader)
{
    return reader->line;
}

static inline const char *cell_at(const struct table_reader *reader, int column)
{
    return (size_t)column < reader->width ? reader->cells.items[column] : "";
}

const char *table_reader_text(const struct table_reader *reader, int column)
{
    return cell_at(reader, column);
}

bool table_reader_missing(const struct table_reader *reader, int column)
{
    static const char *const words[] = {"", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none"};
    const char *text = cell_at(reader, column);
    for (size_t i = 0; i < COUNT_OF(words) && (*text < '0' || *text > '9'); i++)
        if (strcasecmp(text, words[i]) == 0)
            return true;
    return false;
}

static int refuse_cell(const struct table_reader *reader, int column, const char *why,
                       struct error *err)
{
    const char *heading = table_reader_heading(reader, column), *text = cell_at(reader, column);
    struct error place;
    if (column < 0)
        return table_reader_fail(reader, err, "a column that is needed is not in the header");
    if (heading && *heading)
        error_set(&place, "column \"%.60s\"", heading);
    else
        error_set(&place, "column %d", column + 1);
    if (!*text)
        return table_reader_fail(reader, err, "%s is empty", place.text);
    return table_reader_fail(reader, err, "%s: \"%.60s\" %s", place.text, text, why);
}

/* The decimal mark to assume in a spelling such as 1,234 or 1.234. */
static enum decimal_mark settle_mark(const struct table_reader *reader, int column, bool whole)
{
    const struct table_shape *shape = &reader->shape;
    const char *mark = strpbrk(cell_at(reader, column), ".,");
    unsigned shown = (size_t)column < shape->marks.count ? shape->marks.items[column] : 0;
    if (!shown)
        shown = shape->all_marks;
    if (shown == DECIMAL_POINT || (!shown && shape->separator == ','))
        return DECIMAL_POINT;
    /* Among commas, a cell such as "0,1" in another column may be a list, and proves nothing. */
    bool own = (size_t)column < shape->marks.count && shape->marks.items[column];
    if (shown == DECIMAL_COMMA && (own || shape->separator != ','))
        return DECIMAL_COMMA;
    if (shown || !mark)
        return DECIMAL_UNKNOWN;
    if (whole && strcmp(mark + 1, "000") != 0)
        return *mark == ',' ? DECIMAL_POINT : DECIMAL_COMMA;
    bool point_is_usual = !whole && shape->separator != ';';
    return *mark == '.' && point_is_usual ? DECIMAL_POINT : DECIMAL_UNKNOWN;
}

static int read_number(struct table_reader *reader, int column, bool whole, struct number *number,
                       struct error *err)
{
    const char *text = cell_at(reader, column);
    enum number_result result = number_parse(text, DECIMAL_UNKNOWN, number);
    if (result == NUMBER_AMBIGUOUS)
        result = number_parse(text, settle_mark(reader, column, whole), number);
    if (result == NUMBER_AMBIGUOUS)
        return refuse_cell(reader, column,
                           "is ambiguous: save the file without thousands separators, or if that "
                           "is a decimal mark, add a 0 at the end",
                           err);
    if (result == NUMBER_INVALID)
        return refuse_cell(reader, column, "is not a number", err);
    if (number->shows)
        table_shape_note_mark(&reader->shape, (size_t)column, number->shows);
    if (whole && !number->whole)
        return refuse_cell(reader, column,
                           number->value >= 0x1p64 ? "is too large" : "is not a whole number", err);
    return 0;
}

/* The usual cell, which needs none of the above. */
static inline bool read_digits(const char *text, uint64_t *value)
{
    const size_t safe_digits = 18;
    uint64_t sum = 0;
    size_t length = 0;
    for (; text[length] >= '0' && text[length] <= '9'; length++)
        sum = sum * 10 + (uint64_t)(text[length] - '0');
    *value = sum;
    return length && length <= safe_digits && !text[length];
}

int table_reader_number(struct table_reader *reader, int column, double *value, struct error *err)
{
    struct number number;
    if (read_digits(cell_at(reader, column), &number.magnitude))
        number.value = (double)number.magnitude;
    else if (read_number(reader, column, false, &number, err) < 0)
        return -1;
    *value = number.value;
    return 0;
}

int table_reader_count(struct table_reader *reader, int column, uint64_t *value, struct error *err)
{
    struct number number;
    if (read_digits(cell_at(reader, column), value))
        return 0;
    if (read_number(reader, column, true, &number, err) < 0)
        return -1;
    *value = number.magnitude;
    return number.negative ? refuse_cell(reader, column, "is negative", err) : 0;
}
