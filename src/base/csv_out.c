/* Writes CSV in which no cell can become a spreadsheet formula. */
#include "base/csv_out.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void start_cell(struct csv_out *csv)
{
    if (csv->in_row)
        fputc(',', csv->file);
    csv->in_row = true;
}

static bool starts_formula(const char *text)
{
    text += strspn(text, " \"");
    return *text && strchr("=+-@", *text);
}

void csv_out_text(struct csv_out *csv, const char *text)
{
    /* Spelling out control characters keeps a row on one line, and the file safe to `cat`. */
    char *safe = text_safe(text);
    const char *quote = strpbrk(safe, ",;\"") ? "\"" : "";
    start_cell(csv);
    fputs(quote, csv->file);
    for (const char *next = safe; *next; next++) {
        /* In many locales a spreadsheet splits at semicolons, even within these quotes. */
        if ((next == safe || next[-1] == ';') && starts_formula(next))
            fputc('\'', csv->file);
        if (*next == '"')
            fputc('"', csv->file);
        fputc(*next, csv->file);
    }
    fputs(quote, csv->file);
    free(safe);
}

void csv_out_number(struct csv_out *csv, double number)
{
    start_cell(csv);
    if (!isfinite(number))
        return;
    char text[32];
    snprintf(text, sizeof text, "%.15g", number);
    if (strtod(text, NULL) != number)
        snprintf(text, sizeof text, "%.17g", number);
    fputs(text, csv->file);
}

void csv_out_integer(struct csv_out *csv, int64_t integer)
{
    start_cell(csv);
    fprintf(csv->file, "%" PRId64, integer);
}

void csv_out_count(struct csv_out *csv, uint64_t count)
{
    start_cell(csv);
    fprintf(csv->file, "%" PRIu64, count);
}

void csv_out_end_row(struct csv_out *csv)
{
    fputc('\n', csv->file);
    csv->in_row = false;
}
