/* Finds a format of `sonde export` by its name. */
#include "report/export.h"

#include "base/buffer.h"

#include <stdlib.h>
#include <string.h>

extern const struct export_format *const export_formats[];

const struct export_format *export_format_find(const char *name, struct error *err)
{
    for (const struct export_format *const *format = export_formats; *format; format++)
        if (strcmp((*format)->name, name) == 0)
            return *format;

    struct buffer names = {0};
    for (const struct export_format *const *format = export_formats; *format; format++)
        buffer_printf(&names, "%s%s", names.length ? ", " : "", (*format)->name);
    error_set(err, "there is no export format \"%s\"; there are: %s", name, buffer_text(&names));
    free(names.data);
    return NULL;
}
