/* Text tables of traffic: edge lists, with or without a header, and dense matrices. */
#include "base/limits.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/table_reader.h"
#include "profile/graph/readers.h"

#include <math.h>
#include <stdlib.h>

enum {
    FIELD_FROM,
    FIELD_TO,
    FIELD_BYTES,
    FIELD_MESSAGES,
    FIELDS,
    /* A table no wider than an edge list, and this long, cannot be a matrix. */
    NARROW_ROWS = FIELDS + 2,
};

static const struct table_field fields[FIELDS] = {
    {"src|source|from|sender|src rank|source rank|from rank|sender rank|origin|rank|row|i"},
    {"dst|dest|destination|to|receiver|target|dst rank|dest rank|destination rank|to rank|"
     "receiver rank|target rank|peer|column|col|j"},
    {"bytes|bytes sent|sent bytes|total bytes|nbytes|volume|size|size bytes|size b|volume bytes|"
     "weight|value|traffic"},
    {"messages|msgs|messages sent|msgs sent|message count|nmsgs|count|calls", .optional = true},
};

struct edge {
    uint64_t from, to, messages;
    double bytes;
};

static int add_edge(const struct table_reader *table, struct graph_builder *builder,
                    struct edge edge, struct error *err)
{
    struct error cause;
    if (graph_builder_add(builder, edge.from, edge.to, edge.bytes, edge.messages, &cause) < 0)
        return table_reader_fail(table, err, "%s", cause.text);
    return 0;
}

/* Bytes are usually whole, which settles a spelling such as 1,234. Averages are not. */
static int read_bytes(struct table_reader *table, int column, double *bytes, struct error *err)
{
    uint64_t whole;
    if (table_reader_count(table, column, &whole, NULL) < 0)
        return table_reader_number(table, column, bytes, err);
    *bytes = (double)whole;
    return 0;
}

static int read_edge(struct table_reader *table, const int columns[FIELDS],
                     struct graph_builder *builder, struct error *err)
{
    struct edge edge = {0};
    if (table_reader_count(table, columns[FIELD_FROM], &edge.from, err) < 0 ||
        table_reader_count(table, columns[FIELD_TO], &edge.to, err) < 0 ||
        read_bytes(table, columns[FIELD_BYTES], &edge.bytes, err) < 0)
        return -1;
    int messages = columns[FIELD_MESSAGES];
    if (builder->has_messages && table_reader_count(table, messages, &edge.messages, NULL) < 0) {
        if (!table_reader_missing(table, messages))
            return table_reader_count(table, messages, &edge.messages, err);
        /* Counts that some pairs lack would add up to a wrong total. */
        builder->has_messages = false;
        free(builder->messages);
        builder->messages = NULL;
    }
    return add_edge(table, builder, edge, err);
}

static int read_edges(struct table_reader *table, const int columns[FIELDS],
                      struct graph_builder *builder, struct error *err)
{
    int status;
    while ((status = table_reader_next(table, err)) > 0)
        if (read_edge(table, columns, builder, err) < 0)
            return -1;
    return status;
}

/* A table without an edge list's header. Its cells are kept by position, since only its last row
 * shows which of the first row and column are labels. */
struct sheet {
    struct graph_builder cells;
    size_t rows, width;
    size_t first_line;
    bool worded_rows;                   /* the first column holds words, and is not kept */
    bool corner_blank;                  /* the first cell is not a number */
    bool row_counts, column_counts;     /* the first row, or column, reads n, n + 1, ... */
    double row_start, column_start;     /* from their second cells */
    double narrow[NARROW_ROWS][FIELDS]; /* the first rows of what may be an edge list */
    size_t narrow_lines[NARROW_ROWS];
};

static bool is_number(const char *text)
{
    struct number number;
    return number_parse(text, DECIMAL_POINT, &number) == NUMBER_VALID;
}

static void note_labels(struct sheet *sheet, size_t column, double value)
{
    size_t row = sheet->rows;
    if (row == 0 && column == 1)
        sheet->row_start = value;
    if (row == 0 && column >= 1)
        sheet->row_counts &=
            sheet->row_start <= 1 && value == sheet->row_start + (double)column - 1;
    if (column == 0 && row == 1)
        sheet->column_start = value;
    if (column == 0 && row >= 1)
        sheet->column_counts &=
            sheet->column_start <= 2 && value == sheet->column_start + (double)row - 1;
}

/* "-" or "NA" stands for no traffic, and so does an empty cell on the diagonal. */
static int read_cell(struct table_reader *table, struct sheet *sheet, size_t column,
                     struct error *err)
{
    const char *text = table_reader_text(table, (int)column);
    double value = 0;
    if (column == 0 && sheet->rows <= 1 && !is_number(text)) {
        sheet->corner_blank |= sheet->rows == 0;
        sheet->worded_rows = !table_reader_missing(table, 0);
    } else if (column == 0 && sheet->rows == 1) {
        sheet->worded_rows = false;
    }
    if (column == 0 && sheet->worded_rows)
        return 0;
    if (!table_reader_missing(table, (int)column) &&
        read_bytes(table, (int)column, &value, err) < 0)
        return -1;
    note_labels(sheet, column, value);
    if (sheet->rows < NARROW_ROWS && column < FIELDS)
        sheet->narrow[sheet->rows][column] = value;
    return add_edge(table, &sheet->cells, (struct edge){sheet->rows, column, .bytes = value}, err);
}

static int read_row(struct table_reader *table, struct sheet *sheet, struct error *err)
{
    size_t width = table_reader_width(table);
    if (sheet->rows == 0) {
        sheet->width = width;
        sheet->first_line = table_reader_line(table);
    }
    if (sheet->width * (sheet->width - 1) > (size_t)LIMIT_MATRIX_ENTRIES + 2 * sheet->width)
        return table_reader_fail(table, err, "a matrix this wide is past the limit of %d entries",
                                 LIMIT_MATRIX_ENTRIES);
    bool blank_diagonal = width + 1 == sheet->width && sheet->rows == width;
    if (width != sheet->width && !blank_diagonal)
        return table_reader_fail(table, err, "the row has %zu cells, but the first has %zu", width,
                                 sheet->width);
    for (size_t column = 0; column < width; column++)
        if (read_cell(table, sheet, column, err) < 0)
            return -1;
    if (sheet->rows < NARROW_ROWS)
        sheet->narrow_lines[sheet->rows] = table_reader_line(table);
    sheet->rows++;
    return 0;
}

static bool is_narrow(const struct sheet *sheet)
{
    return (sheet->width == FIELDS || sheet->width == FIELDS - 1) && !sheet->corner_blank &&
           !sheet->worded_rows;
}

static int read_bare_edges(struct table_reader *table, const struct sheet *sheet, const char *name,
                           struct graph_builder *builder, struct error *err)
{
    static const int columns[FIELDS] = {FIELD_FROM, FIELD_TO, FIELD_BYTES, FIELD_MESSAGES};
    if (table_reader_heading(table, 0))
        return error_set(err, "%s:%zu: the header above has no columns named src, dst and bytes",
                         name, sheet->first_line);
    builder->has_messages = sheet->width == FIELDS;
    for (size_t i = 0; i < sheet->rows; i++) {
        const double *row = sheet->narrow[i];
        struct error cause = {"a rank is not a whole number"};
        if (row[FIELD_FROM] != floor(row[FIELD_FROM]) || row[FIELD_TO] != floor(row[FIELD_TO]) ||
            graph_builder_add(builder, (uint64_t)fmin(row[FIELD_FROM], 0x1p63),
                              (uint64_t)fmin(row[FIELD_TO], 0x1p63), row[FIELD_BYTES],
                              (uint64_t)fmin(row[FIELD_MESSAGES], 0x1p63), &cause) < 0)
            return error_set(err, "%s:%zu: %s", name, sheet->narrow_lines[i], cause.text);
    }
    return read_edges(table, columns, builder, err);
}

/* Moves the cells to `builder`, without the labels. */
static void take_matrix(struct sheet *sheet, int32_t label_rows, int32_t label_columns,
                        struct graph_builder *builder)
{
    struct graph_builder *cells = &sheet->cells;
    size_t kept = 0;
    for (size_t i = 0; i < cells->count; i++) {
        if (cells->from[i] < label_rows || cells->to[i] < label_columns)
            continue;
        cells->from[kept] = cells->from[i] - label_rows;
        cells->to[kept] = cells->to[i] - label_columns;
        cells->bytes[kept++] = cells->bytes[i];
    }
    cells->count = kept;
    cells->ranks = (int32_t)sheet->rows - label_rows;
    *builder = *cells;
    *cells = (struct graph_builder){0};
}

/* Whether a square table of 3 or 4 rows reads as well as an edge list. */
static bool could_be_edges(const struct sheet *sheet)
{
    bool diagonal = false;
    for (size_t i = 0; i < sheet->rows; i++) {
        const double *row = sheet->narrow[i];
        if (fmax(row[FIELD_FROM], row[FIELD_TO]) >= 2.0 * (double)sheet->rows ||
            row[FIELD_BYTES] == 0)
            return false;
        diagonal |= row[i] != 0;
    }
    return diagonal;
}

static int settle_sheet(struct table_reader *table, struct sheet *sheet, const char *name,
                        struct graph_builder *builder, struct error *err)
{
    size_t rows = sheet->rows, width = sheet->width;
    bool row_labels = sheet->worded_rows || sheet->column_counts;
    bool both =
        rows == width && sheet->row_counts && row_labels && (sheet->corner_blank || rows > 3);
    bool narrow = is_narrow(sheet);
    if (both)
        take_matrix(sheet, 1, 1, builder);
    else if (rows == width && narrow && could_be_edges(sheet) && !table_reader_heading(table, 0))
        return error_set(err,
                         "%s:%zu: this could be a %zu by %zu matrix or an edge list; give an edge "
                         "list the header src,dst,bytes, or a matrix a row of ranks",
                         name, sheet->first_line, rows, rows);
    else if (rows == width && !sheet->worded_rows)
        take_matrix(sheet, 0, 0, builder);
    else if (rows + 1 == width && row_labels && (!narrow || table_reader_heading(table, 0)))
        take_matrix(sheet, 0, 1, builder);
    else if (rows == width + 1 && sheet->row_counts &&
             sheet->narrow[0][0] + 1 == sheet->row_start && !(narrow && could_be_edges(sheet)) &&
             !sheet->worded_rows)
        take_matrix(sheet, 1, 0, builder);
    else if (narrow)
        return read_bare_edges(table, sheet, name, builder, err);
    else if (rows > width + 1 && (width == FIELDS || width == FIELDS - 1))
        return error_set(err, "%s:%zu: an edge list's first column must hold ranks' numbers", name,
                         sheet->corner_blank ? sheet->first_line : sheet->narrow_lines[1]);
    else
        return table_reader_fail(table, err,
                                 "%zu rows of %zu cells are neither a square matrix nor an edge "
                                 "list with the columns src, dst and bytes",
                                 rows, width);
    return 0;
}

static int read_sheet(struct table_reader *table, struct sheet *sheet, const char *name,
                      struct graph_builder *builder, struct error *err)
{
    int status;
    while ((status = table_reader_next(table, err)) > 0) {
        if (read_row(table, sheet, err) < 0)
            return -1;
        if (sheet->rows == NARROW_ROWS && is_narrow(sheet))
            return read_bare_edges(table, sheet, name, builder, err);
    }
    return status < 0 ? -1 : settle_sheet(table, sheet, name, builder, err);
}

int graph_read_table(struct line_reader *lines, struct graph_builder *builder, struct error *err)
{
    struct table_request request = {fields, FIELDS, .header_optional = true};
    struct table_reader *table = table_reader_over(lines, &request, err);
    if (!table)
        return -1;
    int status;
    if (table_reader_named(table)) {
        int columns[FIELDS];
        for (size_t i = 0; i < FIELDS; i++)
            columns[i] = table_reader_field(table, i);
        builder->has_messages = columns[FIELD_MESSAGES] != TABLE_NO_COLUMN;
        status = read_edges(table, columns, builder, err);
    } else {
        struct sheet sheet = {
            .cells.progress = builder->progress, .row_counts = true, .column_counts = true};
        status = read_sheet(table, &sheet, line_reader_name(lines), builder, err);
        graph_builder_clear(&sheet.cells);
    }
    table_reader_close(table);
    return status;
}
