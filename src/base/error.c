/* The message that a failed call leaves for its caller. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Formats into a copy, because an argument may be the present message. */
__attribute__((format(printf, 3, 0))) static void compose(struct error *err, const char *cause,
                                                          const char *format, va_list args)
{
    struct error next;
    vsnprintf(next.text, sizeof next.text, format, args);
    if (cause) {
        size_t used = strlen(next.text);
        size_t room = sizeof next.text - used;
        snprintf(next.text + used, room, ": %.*s", room > 3 ? (int)room - 3 : 0, cause);
    }
    *err = next;
}

int error_set(struct error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (err)
        compose(err, NULL, format, args);
    va_end(args);
    return -1;
}

int error_system(struct error *err, int errnum, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (err)
        compose(err, strerror(errnum), format, args);
    va_end(args);
    return -1;
}

int error_prefix(struct error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (err)
        compose(err, err->text, format, args);
    va_end(args);
    return -1;
}
