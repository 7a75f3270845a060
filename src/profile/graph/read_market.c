/* Matrix Market files: coordinate or array; real, integer or pattern; general or symmetric. */
#include "base/limits.h"
#include "base/number.h"
#include "profile/graph/readers.h"

#include <inttypes.h>
#include <string.h>

static const char banner[] = "%%MatrixMarket";

struct market {
    bool array, pattern, symmetric;
    uint64_t size, entries, seen;
    uint64_t row, column; /* of an array's next value */
};

bool graph_is_market(const char *start, size_t length)
{
    for (size_t at = 0; at + sizeof banner <= length; at++)
        if (start[at] == '%' && strncasecmp(start + at, banner, sizeof banner - 1) == 0)
            return true;
    return false;
}

static int read_banner(const char *line, struct market *market, struct error *err)
{
    market->array = strcasestr(line, "array");
    market->pattern = strcasestr(line, "pattern");
    market->symmetric = strcasestr(line, "symmetric");
    if (!market->array && !strcasestr(line, "coordinate"))
        return error_set(err, "the banner says neither \"coordinate\" nor \"array\"");
    if (strcasestr(line, "complex") || strcasestr(line, "skew") || strcasestr(line, "hermitian"))
        return error_set(err, "a complex or skew-symmetric matrix cannot hold bytes");
    return 0;
}

static bool take_whole(const char **at, uint64_t *value)
{
    if (!number_take_digits(at, UINT64_MAX, value) || (**at && **at != ' ' && **at != '\t'))
        return false;
    *at += strspn(*at, " \t");
    return true;
}

static int read_size(const char *at, struct market *market, struct error *err)
{
    uint64_t columns;
    if (!take_whole(&at, &market->size) || !take_whole(&at, &columns) ||
        (!market->array && !take_whole(&at, &market->entries)) || *at)
        return error_set(err, "expected \"ROWS COLUMNS%s\"", market->array ? "" : " ENTRIES");
    if (columns != market->size)
        return error_set(err, "the matrix is %" PRIu64 " by %" PRIu64 ", but must be square",
                         market->size, columns);
    if (columns > LIMIT_RANKS)
        return error_set(err, "%" PRIu64 " ranks is past the limit of %d", columns, LIMIT_RANKS);
    if (market->array)
        market->entries = market->symmetric ? columns * (columns + 1) / 2 : columns * columns;
    if (market->entries > LIMIT_MATRIX_ENTRIES)
        return error_set(err, "%" PRIu64 " entries is past the limit of %d", market->entries,
                         LIMIT_MATRIX_ENTRIES);
    return 0;
}

static int read_position(const char **at, struct market *market, uint64_t *row, uint64_t *column,
                         struct error *err)
{
    if (market->array) {
        *row = market->row;
        *column = market->column;
        if (++market->row == market->size) {
            market->column++;
            market->row = market->symmetric ? market->column : 0;
        }
        return 0;
    }
    if (!take_whole(at, row) || !take_whole(at, column))
        return error_set(err, "expected \"ROW COLUMN%s\"", market->pattern ? "" : " VALUE");
    if (--*row >= market->size || --*column >= market->size)
        return error_set(err, "rows and columns are numbered from 1 to %" PRIu64, market->size);
    return 0;
}

static int read_entry(const char *at, struct market *market, struct graph_builder *builder,
                      struct error *err)
{
    uint64_t row = 0, column = 0;
    struct number number = {.value = 1};
    if (++market->seen > market->entries)
        return error_set(err, "there are more entries than the %" PRIu64 " declared",
                         market->entries);
    if (read_position(&at, market, &row, &column, err) < 0)
        return -1;
    if (!market->pattern &&
        (strpbrk(at, " \t") || number_parse(at, DECIMAL_POINT, &number) != NUMBER_VALID))
        return error_set(err, "the value \"%.60s\" is not a number", at);
    if (graph_builder_add(builder, row, column, number.value, 0, err) < 0)
        return -1;
    if (!market->symmetric || row == column)
        return 0;
    return graph_builder_add(builder, column, row, number.value, 0, err);
}

int graph_read_market(struct line_reader *lines, struct graph_builder *builder, struct error *err)
{
    struct market market = {0};
    struct line line;
    struct error cause;
    size_t taken = 0;
    int status;
    while ((status = line_reader_next(lines, &line, err)) > 0) {
        const char *text = line_trim(line.text);
        if (taken ? !*text || *text == '%' : !strcasestr(text, banner))
            continue;
        status = taken == 0   ? read_banner(text, &market, &cause)
                 : taken == 1 ? read_size(text, &market, &cause)
                              : read_entry(text, &market, builder, &cause);
        if (status < 0)
            return line_reader_fail(lines, err, "%s", cause.text);
        taken++;
    }
    if (status < 0)
        return -1;
    if (taken < 2)
        return line_reader_fail(lines, err, "the file ends before the matrix's size");
    if (market.seen < market.entries)
        return line_reader_fail(lines, err,
                                "the file ends after %" PRIu64 " of %" PRIu64 " entries",
                                market.seen, market.entries);
    builder->ranks = (int32_t)market.size;
    return 0;
}
