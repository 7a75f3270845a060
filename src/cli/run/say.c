/* The lines that `sonde run` adds to its command's standard error. */
#include "cli/run/say.h"

#include "base/text.h"

#include <stdlib.h>

void say(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = text_vformat(format, args);
    va_end(args);
    char *safe = text_safe(text);
    fprintf(stderr, "sonde: %s\n", safe);
    free(safe);
    free(text);
}
