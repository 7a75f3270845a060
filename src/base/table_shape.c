/* Working out a text table's layout from its first lines. */
#include "base/table_shape.h"

#include "base/buffer.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/number.h"

#include <stdlib.h>
#include <string.h>

enum {
    SAMPLE_BYTES = 2 * LIMIT_LINE_BYTES, /* two of the longest lines */
    SAMPLE_LINES = 5000,
    VOTING_CELLS = 2000,
};

struct sample {
    const char *name;
    char *text;
    cell_list lines;
    char separators[6]; /* to try, the least likely to stand inside a cell first */
    struct buffer scratch;
    cell_list cells; /* of the line last cut */
};

/* Returns the width, without empty cells at the end. */
static size_t cut(struct sample *sample, const char *line, char separator)
{
    sample->scratch.length = 0;
    buffer_append(&sample->scratch, line, strlen(line) + 1);
    return cells_split(sample->scratch.data, separator, &sample->cells);
}

static bool is_empty(const char *line)
{
    return !line[strspn(line, " \t,;|\"")];
}

/* The first line from `index` on that is neither empty nor a remark, or the count of lines. */
static size_t next_row(const struct sample *sample, size_t index)
{
    while (index < sample->lines.count &&
           (is_empty(sample->lines.items[index]) || cells_are_remark(sample->lines.items[index])))
        index++;
    return index;
}

/* Excel's "sep=;" names the separator, and is itself no row. */
static void obey_separator_line(struct sample *sample, char *line)
{
    const char *at = line + (*line == '"');
    if (strncasecmp(at, "sep=", 4) != 0 || !at[4] || (unsigned char)at[4] >= 0x80)
        return;
    sample->separators[0] = at[4];
    sample->separators[1] = *line = '\0';
}

static int take_sample(struct line_reader *lines, struct sample *sample, struct error *err)
{
    size_t length;
    const char *text = line_reader_peek(lines, SAMPLE_BYTES, &length, err);
    if (!text)
        return -1;
    char *at = sample->text = xstrndup(text, length);
    if (strlen(at) < length)
        return error_set(err, "%s: this is binary data, not text", sample->name);
    while (*at && sample->lines.count < SAMPLE_LINES) {
        char *end = strchrnul(at, '\n');
        if (end - at > LIMIT_LINE_BYTES)
            return error_set(err, "%s:%zu: the line is longer than the limit of %d MiB",
                             sample->name, sample->lines.count + 1, LIMIT_LINE_BYTES >> 20);
        if (!*end && length >= SAMPLE_BYTES)
            break;
        VEC_PUSH(&sample->lines, at);
        at = end + (*end != '\0');
        *end = '\0';
    }
    if (sample->lines.count)
        obey_separator_line(sample, sample->lines.items[0]);
    return 0;
}

static const char *without_comment_mark(const char *line)
{
    const char *at = line + strspn(line, " ");
    return *at == '#' || *at == '%' || *at == '/' ? at + strspn(at, "#%/") : line;
}

static void keep_headings(struct sample *sample, size_t index, char separator,
                          struct table_shape *shape)
{
    cut(sample, without_comment_mark(sample->lines.items[index]), separator);
    VEC_FOR (cell, &sample->cells)
        VEC_PUSH(&shape->headings, xstrdup(*cell));
}

/* A line, cut one way, as the header. */
struct candidate {
    size_t index, width, matches;
    char separator;
    char row_separator; /* one that gives the next row the same width, or 0 */
    const char *lacks;  /* the names of a field that is needed and not there */
};

static char fitting_separator(struct sample *sample, const struct candidate *header)
{
    size_t row = next_row(sample, header->index + 1);
    if (row == sample->lines.count)
        return header->separator;
    size_t filled = cut(sample, sample->lines.items[row], header->separator);
    if (filled <= header->width && sample->cells.count >= header->width)
        return header->separator;
    /* A header in a comment is often spaced for people, above rows that are not. */
    if (cells_are_remark(sample->lines.items[header->index]))
        for (const char *separator = sample->separators; *separator; separator++)
            if (cut(sample, sample->lines.items[row], *separator) == header->width)
                return *separator;
    return 0;
}

static struct candidate judge(struct sample *sample, const struct table_request *request,
                              size_t index, char separator)
{
    struct candidate header = {.index = index, .separator = separator};
    header.width = cut(sample, without_comment_mark(sample->lines.items[index]), separator);
    for (size_t i = 0; i < request->field_count; i++) {
        if (cells_find(&sample->cells, request->fields[i].names) >= 0)
            header.matches++;
        else if (!request->fields[i].optional && !header.lacks)
            header.lacks = request->fields[i].names;
    }
    if (header.matches && !header.lacks)
        header.row_separator = fitting_separator(sample, &header);
    return header;
}

/* A title may use the fields' names too, but the row below it will not fit. */
static bool is_better(const struct candidate *a, const struct candidate *b)
{
    if (!a->matches || !b->matches)
        return a->matches > b->matches;
    if (!a->lacks != !b->lacks)
        return !a->lacks;
    if (!a->row_separator != !b->row_separator)
        return a->row_separator != 0;
    return a->matches > b->matches;
}

static struct candidate find_header(struct sample *sample, const struct table_request *request)
{
    struct candidate best = {0};
    for (size_t i = 0; i < sample->lines.count && request->field_count; i++) {
        const char *line = sample->lines.items[i];
        if (!line[strspn(line, "0123456789.,;|+-eE \t")])
            continue;
        for (const char *separator = sample->separators; *separator; separator++) {
            struct candidate header = judge(sample, request, i, *separator);
            bool replaces_comment = best.row_separator && header.row_separator && i > best.index;
            if (replaces_comment || is_better(&header, &best))
                best = header;
        }
        if (best.row_separator && !cells_are_remark(line))
            break;
    }
    return best;
}

static bool is_number(const char *text)
{
    struct number number;
    return number_parse(text, DECIMAL_POINT, &number) == NUMBER_VALID;
}

static size_t count_numbers(const struct sample *sample)
{
    size_t numbers = 0;
    VEC_FOR (cell, &sample->cells)
        numbers += is_number(*cell);
    return numbers;
}

/* The separator that yields the most numbers a row. */
static char vote_for_separator(struct sample *sample)
{
    char best = sample->separators[0];
    double best_score = 0;
    for (const char *separator = sample->separators; *separator; separator++) {
        double score = 0, rows = 0;
        size_t cells = 0;
        for (size_t i = next_row(sample, 0); i < sample->lines.count && cells < VOTING_CELLS;
             i = next_row(sample, i + 1)) {
            size_t width = cut(sample, sample->lines.items[i], *separator);
            double numbers = (double)count_numbers(sample);
            /* The empty corner above a matrix's labels does not count against the separator. */
            if (rows == 0 && width > 1 && !*sample->cells.items[0])
                width--;
            if (width) {
                score += numbers * numbers / (double)width;
                rows++;
            }
            cells += numbers > 0 ? width : 0;
        }
        if (rows > 0 && score / rows > best_score) {
            best_score = score / rows;
            best = *separator;
        }
    }
    return best;
}

/* A row that starts with a number is data even if the rest is broken, so that it is reported
 * instead of being taken for a title. */
static bool starts_data(struct sample *sample, size_t index, char separator)
{
    size_t next = next_row(sample, index + 1);
    size_t below =
        next < sample->lines.count ? cut(sample, sample->lines.items[next], separator) : 0;
    size_t width = cut(sample, sample->lines.items[index], separator);
    size_t numbers = count_numbers(sample);
    if (!numbers)
        return false;
    if (is_number(sample->cells.items[0]))
        return !below || width == below || (width > 1 && 2 * numbers >= width);
    return 2 * numbers >= width && (!below || width == below);
}

static int find_numbers(struct sample *sample, struct table_shape *shape)
{
    size_t above = SIZE_MAX, first = next_row(sample, 0);
    shape->separator = vote_for_separator(sample);
    while (first < sample->lines.count && !starts_data(sample, first, shape->separator)) {
        above = first;
        first = next_row(sample, first + 1);
    }
    if (first == sample->lines.count)
        return -1;
    shape->lines_before = first;
    shape->width = cut(sample, sample->lines.items[first], shape->separator);
    size_t with_empty = sample->cells.count;
    if (above != SIZE_MAX) {
        size_t width = cut(sample, sample->lines.items[above], shape->separator);
        if (width >= shape->width && width <= with_empty)
            keep_headings(sample, above, shape->separator, shape);
    }
    shape->width = with_empty;
    return 0;
}

void table_shape_note_mark(struct table_shape *shape, size_t column, unsigned mark)
{
    VEC_EXTEND(&shape->marks, column + 1);
    shape->marks.items[column] |= (uint8_t)mark;
    shape->all_marks |= mark;
}

static void note_marks(struct sample *sample, struct table_shape *shape)
{
    for (size_t i = next_row(sample, shape->lines_before); i < sample->lines.count;
         i = next_row(sample, i + 1)) {
        size_t width = cut(sample, sample->lines.items[i], shape->separator);
        for (size_t column = 0; column < width; column++) {
            const char *cell = sample->cells.items[column];
            struct number number;
            if (strpbrk(cell, ".,") && number_parse(cell, DECIMAL_UNKNOWN, &number) == NUMBER_VALID)
                table_shape_note_mark(shape, column, number.shows);
        }
    }
}

static int explain_no_header(const struct sample *sample, const struct table_request *request,
                             const struct candidate *nearest, struct error *err)
{
    if (nearest->matches && nearest->lacks)
        return error_set(err, "%s:%zu: the header has no column named %s", sample->name,
                         nearest->index + 1, nearest->lacks);
    if (next_row(sample, 0) == sample->lines.count)
        return error_set(err, "%s: the file has no rows", sample->name);
    if (request->header_optional || !request->field_count)
        return error_set(err, "%s: found no rows of numbers", sample->name);
    return error_set(err, "%s: found no header with a column named %s", sample->name,
                     request->fields[0].names);
}

/* Taking the columns by position would overrule the names that such a header does give. */
static bool is_faulty_header(const struct sample *sample, const struct candidate *header,
                             const struct table_shape *shape)
{
    return header->matches > 1 && shape->headings.count &&
           next_row(sample, header->index + 1) == shape->lines_before;
}

static int find_layout(struct sample *sample, const struct table_request *request,
                       struct table_shape *shape, struct error *err)
{
    struct candidate header = find_header(sample, request);
    bool is_prose = header.separator == ' ' && !header.row_separator && request->header_optional;
    if (header.matches && !header.lacks && !is_prose) {
        shape->named = true;
        shape->separator = (char)(header.row_separator ? header.row_separator : header.separator);
        shape->lines_before = header.index + 1;
        shape->width = header.width;
        keep_headings(sample, header.index, header.separator, shape);
    } else if (!request->header_optional || find_numbers(sample, shape) < 0 ||
               is_faulty_header(sample, &header, shape)) {
        return explain_no_header(sample, request, &header, err);
    }
    note_marks(sample, shape);
    return 0;
}

int table_shape_find(struct line_reader *lines, const struct table_request *request,
                     struct table_shape *shape, struct error *err)
{
    struct sample sample = {.name = line_reader_name(lines), .separators = "\t;|, "};
    int status = take_sample(lines, &sample, err);
    if (status == 0)
        status = find_layout(&sample, request, shape, err);
    free(sample.text);
    free((void *)sample.lines.items);
    free(sample.scratch.data);
    free((void *)sample.cells.items);
    return status;
}

void table_shape_clear(struct table_shape *shape)
{
    VEC_FOR (heading, &shape->headings)
        free(*heading);
    free((void *)shape->headings.items);
    free(shape->marks.items);
    *shape = (struct table_shape){0};
}
