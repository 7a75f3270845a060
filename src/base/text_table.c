/* Aligned tables that fit TEXT_COLUMNS. */
#include "base/text_table.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    GAP = 2,          /* before each column, the first too */
    ROOMY_WIDTH = 28, /* text is shortened to this before a column is left out */
    TIGHT_WIDTH = 8,
};

struct column {
    bool left, optional;
    size_t width; /* 0: left out */
};

struct row {
    char **cells; /* NULL in a note */
    char *note;
};

struct text_table {
    VEC(struct column) columns;
    VEC(struct row) rows; /* the headings come first */
    size_t next;          /* the column of the next cell */
};

struct text_table *text_table_create(const char *headings)
{
    struct text_table *table = xcalloc(1, sizeof *table);
    VEC(char *) titles = {0};
    char *copy = xstrdup(headings);
    for (char *rest = copy; rest;) {
        const char *title = strsep(&rest, "|");
        struct column column = {.optional = *title == '?'};
        title += column.optional;
        column.left = *title == '<';
        title += column.left;
        VEC_PUSH(&table->columns, column);
        VEC_PUSH(&titles, text_safe(title));
    }
    free(copy);
    VEC_PUSH(&table->rows, (struct row){.cells = titles.items});
    return table;
}

void text_table_destroy(struct text_table *table)
{
    if (!table)
        return;
    VEC_FOR (row, &table->rows) {
        for (size_t i = 0; row->cells && i < table->columns.count; i++)
            free(row->cells[i]);
        free((void *)row->cells);
        free(row->note);
    }
    free(table->rows.items);
    free(table->columns.items);
    free(table);
}

void text_table_text(struct text_table *table, const char *text)
{
    if (table->next == 0)
        VEC_PUSH(&table->rows,
                 (struct row){.cells = (char **)xcalloc(table->columns.count, sizeof(char *))});
    char *cell = text_safe(text);
    table->rows.items[table->rows.count - 1].cells[table->next] = cell;
    struct column *column = &table->columns.items[table->next];
    if (text_width(cell) > column->width)
        column->width = text_width(cell);
    if (++table->next == table->columns.count)
        table->next = 0;
}

void text_table_cell(struct text_table *table, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = text_vformat(format, args);
    va_end(args);
    text_table_text(table, text);
    free(text);
}

void text_table_end_row(struct text_table *table)
{
    while (table->next != 0)
        text_table_text(table, "");
}

void text_table_note(struct text_table *table, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = text_vformat(format, args);
    va_end(args);
    text_table_end_row(table);
    VEC_PUSH(&table->rows, (struct row){.note = text});
}

static size_t total_width(const struct text_table *table)
{
    size_t total = 0;
    VEC_FOR (column, &table->columns)
        total += column->width ? GAP + column->width : 0;
    return total;
}

/* Narrows the widest text columns, to no less than `least`, until the table fits. */
static void shorten_text(struct text_table *table, size_t least)
{
    while (total_width(table) > TEXT_COLUMNS) {
        struct column *widest = NULL;
        VEC_FOR (column, &table->columns)
            if (column->left && column->width > (widest ? widest->width : least))
                widest = column;
        if (!widest)
            return;
        widest->width = widest->width > TEXT_COLUMNS ? TEXT_COLUMNS : widest->width - 1;
    }
}

/* The table's width with its text shortened no more than is comfortable. */
static size_t roomy_width(const struct text_table *table)
{
    size_t total = total_width(table);
    VEC_FOR (column, &table->columns)
        if (column->left && column->width > ROOMY_WIDTH)
            total -= column->width - ROOMY_WIDTH;
    return total;
}

static void choose_widths(struct text_table *table)
{
    struct column *columns = table->columns.items;
    for (size_t i = 0; i < table->columns.count; i++) {
        size_t heading = text_width(table->rows.items[0].cells[i]);
        if (columns[i].width && heading > columns[i].width)
            columns[i].width = heading;
    }
    for (size_t i = table->columns.count; i > 0 && roomy_width(table) > TEXT_COLUMNS; i--)
        if (columns[i - 1].optional)
            columns[i - 1].width = 0;
    shorten_text(table, TIGHT_WIDTH);
}

static void print_cells(const struct text_table *table, char *const *cells, FILE *out)
{
    size_t spaces = 0; /* held back, so that no line ends with any */
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column *column = &table->columns.items[i];
        if (!column->width)
            continue;
        char *cell = text_fit(cells[i], column->width);
        size_t padding = column->width - text_width(cell);
        spaces += GAP + (column->left ? 0 : padding);
        if (*cell) {
            fprintf(out, "%*s%s", (int)spaces, "", cell);
            spaces = 0;
        }
        spaces += column->left ? padding : 0;
        free(cell);
    }
    fputc('\n', out);
}

static bool has_headings(const struct text_table *table)
{
    for (size_t i = 0; i < table->columns.count; i++)
        if (*table->rows.items[0].cells[i])
            return true;
    return false;
}

void text_table_finish(struct text_table *table, FILE *out)
{
    text_table_end_row(table);
    choose_widths(table);
    for (size_t i = has_headings(table) ? 0 : 1; table->rows.count > 1 && i < table->rows.count;
         i++) {
        const struct row *row = &table->rows.items[i];
        if (row->cells)
            print_cells(table, row->cells, out);
        else
            text_wrap(out, "  ", row->note, TEXT_COLUMNS);
    }
    text_table_destroy(table);
}
