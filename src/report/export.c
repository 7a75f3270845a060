/* Finds a format of `sonde export` by its name. */
#include "report/export.h"

#include <string.h>

extern const struct export_format *const export_formats[];

const struct export_format *export_format_find(const char *name)
{
    const struct export_format *const *format = export_formats;
    while (*format && strcmp((*format)->name, name) != 0)
        format++;
    return *format;
}
