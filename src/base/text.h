/* Users' text on its way out: valid UTF-8, harmless on a terminal, measured, cut and wrapped. */
#ifndef SONDE_BASE_TEXT_H
#define SONDE_BASE_TEXT_H

#include <stdarg.h>
#include <stdio.h>

/* Everything printed for people fits this many columns. */
enum {
    TEXT_COLUMNS = 100
};

/* Copies, which the caller frees. NULL counts as "".
 * text_valid spells each byte that is not part of a UTF-8 character as \xNN, so that different
 * names stay different. text_safe also spells out what a terminal would act on: control characters
 * (newline and tab too) and the marks that change the direction of writing. */
char *text_valid(const char *text);
char *text_safe(const char *text);

/* The columns that safe text takes on a terminal. */
size_t text_width(const char *text);

/* Safe text of at most `width` columns, with "..." for its middle if it was too wide. */
char *text_fit(const char *text, size_t width);

/* Prints `text`, made safe, as lines of at most `width` columns. The first starts with `lead`, and
 * the others with as many spaces. A word is broken only if it is wider than a line. */
void text_wrap(FILE *out, const char *lead, const char *text, size_t width);

/* text_wrap at TEXT_COLUMNS, with a format. */
void text_paragraph(FILE *out, const char *lead, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* xformat for functions that take a format themselves. */
char *text_vformat(const char *format, va_list args) __attribute__((format(printf, 1, 0)));

/* "" for a count of 1, else "s". */
const char *text_plural(double count);

#endif
