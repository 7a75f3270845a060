/* Aligned tables that fit TEXT_COLUMNS. Cells are made safe for a terminal. */
#ifndef SONDE_BASE_TEXT_TABLE_H
#define SONDE_BASE_TEXT_TABLE_H

#include <stdio.h>

struct text_table;

/* `headings` names the columns, as in "<Call|Count|Time|?Bytes". A column is aligned right, or left
 * after "<". When the table is too wide, columns marked "?" (before any "<") are left out, last
 * first, and text in left-aligned columns is shortened. Numbers are never cut. A column whose
 * cells are all empty is left out. */
struct text_table *text_table_create(const char *headings);
void text_table_destroy(struct text_table *table);

/* Each fills the next cell. A row ends after its last column. */
void text_table_text(struct text_table *table, const char *text);
void text_table_cell(struct text_table *table, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Leaves the rest of a started row empty. */
void text_table_end_row(struct text_table *table);

/* Ends a started row, and adds a line that runs across the columns. */
void text_table_note(struct text_table *table, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Prints the table, indented by two columns, and destroys it. Without rows, it prints nothing. */
void text_table_finish(struct text_table *table, FILE *out);

#endif
