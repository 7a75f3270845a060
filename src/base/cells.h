/* Cutting one row of a text table into cells. For base/table_reader. */
#ifndef SONDE_BASE_CELLS_H
#define SONDE_BASE_CELLS_H

#include "base/vec.h"

#include <stdbool.h>

typedef VEC(char *) cell_list;

/* Cuts `text` in place, dropping quotes and padding. The separator ' ' stands for any run of
 * blanks. Returns the count up to the last cell that is not empty. */
size_t cells_split(char *text, char separator, cell_list *cells);

/* Whether a quoted cell is open at the end of a line, given whether one was at its start. */
bool cells_quote_open(const char *text, char separator, bool open);

/* Whether a line is a comment, a ruler or a Markdown fence. */
bool cells_are_remark(const char *text);

/* The first of `cells` that has one of `names`, as in "src|source", or -1. Earlier
 * names are preferred. Letter case, blanks and punctuation count for nothing. */
int cells_find(const cell_list *cells, const char *names);
bool cells_same_name(const char *a, const char *b);

#endif
