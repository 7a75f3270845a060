/* Quotes words for a shell. */
#include "base/shell.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

void shell_word(const char *word, struct buffer *out)
{
    bool plain = *word;
    for (const char *at = word; *at; at++)
        plain &= isalnum((unsigned char)*at) || strchr("_-+=./:,@%", *at);
    if (plain) {
        buffer_printf(out, "%s", word);
        return;
    }
    buffer_printf(out, "'");
    for (const char *at = word; *at; at++)
        buffer_append(out, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
    buffer_printf(out, "'");
}
